class_name Star
extends Body

const RADIUS: int = 10 * Fx.ONE

@onready var _chime: TickbackSound = $Chime


func _rollback_tick(tick: TickbackTick) -> void:
	for player: Player in game.players:
		if FxCollision.circles_overlap(at, RADIUS, player.at, Player.RADIUS):
			player.score += 1
			_chime.play_once(tick)
			tick.despawn(self)
