extends SceneTree
## Runs each function of its subclass whose name starts with `test_`, and exits with 1 if an expectation fails.

const Puppet := preload("puppet.gd")

var _failed: bool = false
var _test: String


func _initialize() -> void:
	await process_frame
	var only: PackedStringArray = OS.get_cmdline_user_args()
	for method: Dictionary in get_method_list():
		_test = method.name
		if _test.begins_with("test_") and (only.is_empty() or _test.contains(only[0])):
			await call(_test)
			await process_frame
			for child: Node in root.get_children():
				child.free()
			await process_frame
			expect(Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT), 0, "nodes are left over")
			print(_test)
	quit(int(_failed))


func expect(found: Variant, wanted: Variant = true, what: String = "") -> void:
	if found != wanted:
		_failed = true
		print("FAILED: %s: %s is not %s; %s %s" % [_test, found, wanted, what, get_stack().slice(1, 2)])


func expect_error(net: Tickback, outcome: int, words: String) -> void:
	expect(outcome != OK and net.get_error_message().contains(words), true, words + " in " + net.get_error_message())


func until(is_so: Callable) -> void:
	var deadline: int = Time.get_ticks_msec() + 30_000
	while not is_so.call() and Time.get_ticks_msec() < deadline:
		await process_frame
	expect(is_so.call(), true, "it never came")


## A world whose root has this tick, and its Tickback node.
func world(rule: Callable = Callable()) -> Tickback:
	var top: Puppet = puppet(root, "World")
	var net := Tickback.new()
	top.rule = rule
	top.add_child(net)
	net.actions = ["left", "throw"]
	return net


func puppet(parent: Node, called: String) -> Puppet:
	var it := Puppet.new()
	it.name = called
	if parent:
		parent.add_child(it)
	return it


## A scene of a puppet with another as its child.
func scene(listens: bool = false) -> PackedScene:
	var packed := PackedScene.new()
	var top: Puppet = puppet(null, "Thing")
	puppet(top, "Limb").owner = top
	top.listens = listens
	packed.pack(top)
	top.free()
	return packed


func bot(seat: int, frame: int) -> Dictionary:
	var bits: int = hash(Vector2i(seat, frame >> 2))
	return {"left": bits & 1, "throw": bits & 2 != 0}


## Gathers the arguments of each emission.
func heard(emitter: Signal) -> Array:
	var all: Array = []
	emitter.connect(func(...arguments: Array) -> void: all.append(arguments))
	return all


## Spawns and frees at random. It mixes in the order of the tree and each reference, so any slip shows in the state.
func churn(top: Puppet, tick: TickbackTick, thing: PackedScene) -> void:
	var all: Array[Node] = top.find_children("*", "Node2D", true, false)
	for node: Puppet in all:
		var known: int = node.friends.filter(func(it: Variant) -> bool: return it != null).size()
		top.count = hash([top.count, str(top.get_path_to(node)), node.count, node.friend != null, known])
	var pick := func() -> Puppet: return all[tick.randi_range(0, all.size() - 1)] if all else top
	for seat: int in tick.get_players():
		if tick.is_just_pressed(seat, "throw") and all.size() < 24:
			var parent: Puppet = pick.call() if tick.chance(Fx.ONE >> 1) else top
			var born: Puppet = tick.spawn_under(parent, thing)
			born.count = tick.frame
			born.friend = pick.call()
			pick.call().friends.append(born)
			pick.call().anything = {"limb": [born.get_child(0)]}
		if tick.is_just_released(seat, "left") and all.size() > 5:
			var victim: Node = pick.call()
			if victim.name.begins_with("Thing") and tick.chance(Fx.ONE >> 1):
				victim.queue_free()
			else:
				tick.despawn(victim)


func churning_world() -> Tickback:
	var thing: PackedScene = scene()
	var net: Tickback = world(churn.bind(thing))
	for index: int in 4:
		puppet(puppet(net.get_parent(), "Placed%d" % index), "Inner")
	net.scenes = [thing]
	net.input_source = bot
	net.random_seed = 5
	return net
