extends Node2D
## Two players race for a coin. The first to five wins.

var players := PackedInt32Array([100, 700])
var scores := PackedInt32Array([0, 0])
var coin: int = 400

@onready var net: Tickback = $Tickback


func _ready() -> void:
	net.finished.connect(func(winners: PackedInt32Array) -> void: print("seat %d wins" % winners[0]))
	match Array(OS.get_cmdline_user_args()):
		["host"]:
			net.host(7000)
		["join", var address]:
			net.join(address)
		_:
			net.play_offline()


func _rollback_properties() -> PackedStringArray:
	return ["players", "scores", "coin"]


func _rollback_tick(tick: TickbackTick) -> void:
	for seat: int in 2:
		players[seat] += 5 * signi(tick.get_axis(seat, "left", "right"))
		if absi(players[seat] - coin) < 20:
			scores[seat] += 1
			coin = tick.randi_range(50, 750)
		if scores[seat] == 5:
			tick.finish([seat])


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	draw_circle(Vector2(coin, 225), 10.0, Color.GOLD)
	for seat: int in 2:
		draw_circle(Vector2(players[seat], 225), 12.0 + 3.0 * scores[seat], [Color.TOMATO, Color.SKY_BLUE][seat])
