class_name Snowballs
extends Node2D
## Players throw snowballs, and pick up stars. A hit and a star each score a point.

const GOAL: int = 15
const FIELD := Rect2i(0, 0, 800 * Fx.ONE, 450 * Fx.ONE)
const WALLS: Array[Rect2i] = [
	Rect2i(250 * Fx.ONE, 150 * Fx.ONE, 30 * Fx.ONE, 110 * Fx.ONE),
	Rect2i(520 * Fx.ONE, 190 * Fx.ONE, 30 * Fx.ONE, 110 * Fx.ONE),
]

@export var player_scene: PackedScene
@export var star_scene: PackedScene

var players: Array[Player] = []

@onready var stars: Node2D = $Stars


func _rollback_properties() -> PackedStringArray:
	return ["players"]


func _rollback_start(tick: TickbackTick) -> void:
	for seat: int in mini(tick.seats, 2):
		var player := tick.spawn(player_scene) as Player
		player.seat = seat
		player.at = Vector2i(120 + 560 * seat, 225) * Fx.ONE
		player.aim = Vector2i(1 - 2 * seat, 0) * Fx.ONE
		players.append(player)


func _rollback_tick(tick: TickbackTick) -> void:
	for player: Player in players:
		if player.score >= GOAL:
			tick.finish([player.seat])
	if not tick.get_resigned().is_empty():
		tick.finish(tick.get_players())


func _on_star_timer_timeout(tick: TickbackTick) -> void:
	if stars.get_child_count() <= 4:
		var star := tick.spawn_under(stars, star_scene) as Star
		star.at = Vector2i(tick.randi_range(300, 500), tick.randi_range(40, 410)) * Fx.ONE


func _draw() -> void:
	for wall: Rect2i in WALLS:
		draw_rect(Rect2(FxVector.to_vector2(wall.position), FxVector.to_vector2(wall.size)), Color.SLATE_GRAY)
