extends Node2D
## Two players race for a coin. The first to five wins.

var players := PackedInt32Array([100, 700])
var scores := PackedInt32Array([0, 0])
var coin: int = 400


func _physics_process(_delta: float) -> void:
	for seat: int in 2:
		var suffix: String = "_2" if seat == 1 else ""
		players[seat] += 5 * int(Input.get_axis("left" + suffix, "right" + suffix))
		if absi(players[seat] - coin) < 20:
			scores[seat] += 1
			coin = randi_range(50, 750)
		if scores[seat] == 5:
			print("seat %d wins" % seat)
			set_physics_process(false)


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	draw_circle(Vector2(coin, 225), 10.0, Color.GOLD)
	for seat: int in 2:
		draw_circle(Vector2(players[seat], 225), 12.0 + 3.0 * scores[seat], [Color.TOMATO, Color.SKY_BLUE][seat])
