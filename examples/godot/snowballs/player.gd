class_name Player
extends Body

const RADIUS: int = 16 * Fx.ONE
const SPEED: int = 3
const COLORS: PackedColorArray = [Color.TOMATO, Color.DEEP_SKY_BLUE]

@export var snowball_scene: PackedScene

var seat: int = 0:
	set(value):
		seat = value
		($Smoother/Disc as CanvasItem).self_modulate = COLORS[posmod(value, 2)]
var aim := Vector2i(Fx.ONE, 0)
var score: int = 0

@onready var _reload: TickbackTimer = $Reload
@onready var _animation: TickbackAnimationPlayer = $Animation
@onready var _thump: TickbackSound = $Thump


func _rollback_tick(tick: TickbackTick) -> void:
	var way := Vector2i(tick.get_axis(seat, "left", "right"), tick.get_axis(seat, "up", "down"))
	if way != Vector2i.ZERO:
		aim = FxVector.normalized(way)
		# One axis at a time, so that it slides along a wall.
		_move(Vector2i(aim.x * SPEED, 0))
		_move(Vector2i(0, aim.y * SPEED))
	if tick.is_just_pressed(seat, "throw") and _reload.is_stopped():
		var snowball := tick.spawn(snowball_scene) as Snowball
		snowball.thrower = self
		snowball.at = at
		snowball.velocity = aim * 7
		_reload.start()


func be_hit(tick: TickbackTick) -> void:
	_animation.play_clip(&"hit")
	_thump.play_once(tick)


func _move(travel: Vector2i) -> void:
	var half := Vector2i.ONE * RADIUS
	var share: int = Fx.ONE
	for wall: Rect2i in Snowballs.WALLS:
		var clear: int = FxCollision.sweep_rect(Rect2i(at - half, half * 2), travel, wall)
		if clear != FxCollision.MISS:
			share = mini(share, clear)
	at = (at + FxVector.scaled(travel, share)).clamp(half, Snowballs.FIELD.end - half)
