extends SceneTree
## Times a save and a load of 200 nodes of 5 properties, by the addon and with dictionaries.

const NAMES: Array[StringName] = [&"position", &"velocity", &"health", &"cooldown", &"grounded"]
const ROUNDS: int = 11
const REPEATS: int = 30

var _units: Array[Unit] = []


class Unit:
	extends Node2D

	var velocity := Vector2i(1, 2)
	var health: int = 100
	var cooldown: int = 3
	var grounded: bool = true

	func _rollback_properties() -> PackedStringArray:
		return PackedStringArray(NAMES)

	func save_state() -> Dictionary:
		return {
			&"position": position,
			&"velocity": velocity,
			&"health": health,
			&"cooldown": cooldown,
			&"grounded": grounded
		}

	func load_state(state: Dictionary) -> void:
		position = state[&"position"]
		velocity = state[&"velocity"]
		health = state[&"health"]
		cooldown = state[&"cooldown"]
		grounded = state[&"grounded"]


class World:
	extends Node2D

	var units: Array[Unit]

	# So that each load has every node to move back.
	func _rollback_tick(tick: TickbackTick) -> void:
		for unit: Unit in units:
			unit.position.x = tick.frame


func _initialize() -> void:
	var world := World.new()
	var net := Tickback.new()
	for _index: int in 200:
		_units.append(Unit.new())
		world.add_child(_units.back())
	world.units = _units
	world.add_child(net)
	root.add_child(world)
	await process_frame
	var times: Dictionary[String, Array] = {"addon": [], "by name": [], "by hand": []}
	for _round: int in ROUNDS:
		var budget: Dictionary = net.measure_budget(REPEATS)
		times["addon"].append(Vector2(budget.save, budget.load) * 1e6)
		times["by name"].append(_time(_save_by_name, _load_by_name))
		times["by hand"].append(_time(_save_by_hand, _load_by_hand))
	var ours: Vector2 = _median(times["addon"])
	for way: String in times:
		var it: Vector2 = _median(times[way])
		print(
			(
				"%-8s save %6.1f µs, load %6.1f µs, together %.1f times the addon's"
				% [way, it.x, it.y, (it.x + it.y) / (ours.x + ours.y)]
			)
		)
	quit()


func _median(samples: Array) -> Vector2:
	samples.sort_custom(func(a: Vector2, b: Vector2) -> bool: return a.x + a.y < b.x + b.y)
	return samples[samples.size() >> 1]


func _time(save: Callable, restore: Callable) -> Vector2:
	var spent := Vector2.ZERO
	var state: Array
	for repeat: int in REPEATS:
		# The addon's budget takes the best of three too.
		var best := Vector2.INF
		for attempt: int in 3:
			var began: int = Time.get_ticks_usec()
			state = save.call()
			best.x = minf(best.x, Time.get_ticks_usec() - began)
			for unit: Unit in _units:
				unit.position.x = repeat * 3 + attempt
			began = Time.get_ticks_usec()
			restore.call(state)
			best.y = minf(best.y, Time.get_ticks_usec() - began)
		spent += best
	return spent / REPEATS


func _save_by_name() -> Array:
	var state: Array = []
	for unit: Unit in _units:
		var values: Dictionary = {}
		for property: StringName in NAMES:
			values[property] = unit.get(property)
		state.append(values)
	return state


func _load_by_name(state: Array) -> void:
	for index: int in _units.size():
		var unit: Unit = _units[index]
		var values: Dictionary = state[index]
		for property: StringName in NAMES:
			unit.set(property, values[property])


func _save_by_hand() -> Array:
	var state: Array = []
	for unit: Unit in _units:
		state.append(unit.save_state())
	return state


func _load_by_hand(state: Array) -> void:
	for index: int in _units.size():
		_units[index].load_state(state[index])
