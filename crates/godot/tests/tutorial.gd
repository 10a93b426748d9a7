extends SceneTree
## Plays the tutorial's game with bots that chase the coin.


func _initialize() -> void:
	var game: Node = (load("res://tutorial/online/catch.tscn") as PackedScene).instantiate()
	root.add_child(game)
	await process_frame
	var net: Tickback = game.get_node("Tickback")
	net.input_source = func(seat: int, _frame: int) -> Dictionary:
		return {"left" if game.coin < game.players[seat] else "right": true}
	while not net.is_over():
		await process_frame
	quit()
