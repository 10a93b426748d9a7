class_name Snowball
extends Body

const RADIUS: int = 6 * Fx.ONE

var velocity: Vector2i
var thrower: Player


func _rollback_tick(tick: TickbackTick) -> void:
	at += velocity
	for player: Player in game.players:
		if player != thrower and FxCollision.circles_overlap(at, RADIUS, player.at, Player.RADIUS):
			thrower.score += 1
			player.be_hit(tick)
			tick.despawn(self)
	for wall: Rect2i in Snowballs.WALLS:
		if FxCollision.circle_overlaps_rect(at, RADIUS, wall):
			tick.despawn(self)
	if not Snowballs.FIELD.has_point(at):
		tick.despawn(self)
