extends SceneTree
## Plays the sample with a bot.
##
##     host PORT | join ADDRESS | replay FILE | synctest   [frames=N] [seat=FILE] [plant=FRAME] [shot=FILE]

var _options: Dictionary[String, String] = {}
var _game: Snowballs
var _net: Tickback


## Adds a point on one frame, on one peer only.
class Cheat:
	extends Node

	var frame: int

	func _rollback_tick(tick: TickbackTick) -> void:
		if tick.frame == frame:
			(get_parent() as Snowballs).players[1].score += 1


func _initialize() -> void:
	var words: PackedStringArray = OS.get_cmdline_user_args()
	for word: String in words:
		_options[word.get_slice("=", 0)] = word.get_slice("=", 1)
	var cheat := Cheat.new()
	cheat.frame = int(_options.get("plant", "-1"))
	_game = (load("res://snowballs/game.tscn") as PackedScene).instantiate()
	_game.add_child(cheat)
	root.add_child(_game)
	await process_frame
	_net = _game.get_node("Tickback")
	_net.input_source = _bot
	_net.frame_limit = int(_options.get("frames", "600"))
	_net.seat_file = _options.get("seat", "")
	_net.replay_folder = "user://%d" % OS.get_process_id()
	_net.desynced.connect(func(report: String) -> void: print("desync ", report))
	_net.seats_joined.connect(func(seats: PackedInt32Array, _frame: int) -> void: print("joined ", seats))
	quit(await _run(words))


func _run(words: PackedStringArray) -> int:
	match words[0]:
		"synctest":
			return _net.run_sync_test(_net.frame_limit)
		"replay":
			if _net.play_replay(words[1]) or _net.verify_replay():
				return FAILED
		"host":
			_net.host(int(words[1]))
		"join":
			_net.simulated_ping = 100
			_net.simulated_loss = 0.05
			_net.join(words[1])
	var told: bool = false
	while words[0] != "replay" and not _net.is_over():
		await process_frame
		if _net.get_frame() >= 200 and not told:
			told = true
			print("playing")
			if _options.has("shot"):
				root.get_texture().get_image().save_png(_options.shot)
	print("checksum %s at frame %d" % [_net.get_checksum(), _net.get_frame()])
	if words[0] == "host":
		print("recorded ", _net.replay_folder.path_join(DirAccess.get_files_at(_net.replay_folder)[-1]))
	print("stats ", _net.get_stats(), " scores ", _game.players.map(func(it: Player) -> int: return it.score))
	return OK


func _bot(seat: int, frame: int) -> Dictionary:
	var bits: int = hash(Vector2i(seat, frame >> 4))
	return {
		["right", "left"][seat]: bits & 3 != 0, "up": bits & 12 == 0, "down": bits & 48 == 0, "throw": frame & 16 != 0
	}
