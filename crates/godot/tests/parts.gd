extends "rig.gd"
## Inputs, the parts that are safe under rollback, and the maths.


func test_each_local_player_has_actions_of_its_own() -> void:
	var rule := func(top: Puppet, tick: TickbackTick) -> void:
		top.anything = [tick.is_pressed(0, "left"), tick.is_pressed(1, "left"), tick.get_axis(1, "left", "right")]
		top.count += int(tick.is_just_pressed(1, "left"))
	var net: Tickback = world(rule)
	net.analog_actions = ["right"]
	Input.action_press("left_2")
	Input.action_press("right_2", 0.2)
	net.play_offline()
	await until(func() -> bool: return net.get_frame() > 4)
	expect([net.get_parent().anything, net.get_parent().count], [[false, true, Fx.parse("-0.8")], 1])
	Input.action_release("left_2")
	Input.action_release("right_2")


func test_a_timer_and_an_animation_count_frames_and_roll_back() -> void:
	var net: Tickback = world()
	var top: Puppet = net.get_parent()
	var timer := TickbackTimer.new()
	var player := TickbackAnimationPlayer.new()
	var library := AnimationLibrary.new()
	for clip: String in ["RESET", "punch"]:
		var animation := Animation.new()
		animation.length = 0.1
		animation.add_track(Animation.TYPE_VALUE)
		animation.track_set_path(0, ".:z_index")
		animation.value_track_set_update_mode(0, Animation.UPDATE_DISCRETE)
		animation.track_insert_key(0, 0.0, 0)
		animation.track_insert_key(0, 0.04, 3 if clip == "punch" else 0)
		library.add_animation(clip, animation)
	player.add_animation_library("", library)
	timer.wait_frames = 10
	timer.autostart = true
	top.add_child(player)
	top.add_child(timer)
	top.anything = []
	top.rule = func(it: Puppet, _tick: TickbackTick) -> void: it.count += it.z_index
	timer.timeout.connect(func(_tick: TickbackTick) -> void: player.play_clip("punch"))
	player.clip_finished.connect(func(tick: TickbackTick, _clip: StringName) -> void: top.anything.append(tick.frame))
	expect(net.run_sync_test(40), OK, net.get_error_message())
	net.frame_limit = 30
	net.play_offline()
	await until(net.is_over)
	expect([top.anything, top.count], [[15, 25], 2 * 7 * 3])


func test_a_sound_plays_once_over_a_bad_link() -> void:
	var nets: Array[Tickback] = []
	var voices: Array = heard(root.child_entered_tree)
	var tone := AudioStreamWAV.new()
	tone.data = PackedByteArray(range(100))
	for peer: int in 2:
		var sound := TickbackSound.new()
		var rule := func(top: Puppet, tick: TickbackTick) -> void:
			top.count += int(tick.is_pressed(0, "left"))
			if tick.frame % 10 == 0:
				sound.play_once(tick)
				tick.emit(top, tick.frame)
		nets.append(world(rule))
		sound.stream = tone if peer == 1 else null
		nets[peer].add_sibling(sound)
		nets[peer].input_source = bot
		nets[peer].frame_limit = 60
	nets[1].simulated_ping = 120
	nets[0].host(0)
	nets[1].join("127.0.0.1:%d" % nets[0].get_port())
	await until(nets[1].is_over)
	expect(nets[1].get_stats().rollbacks > 3)
	expect(
		(
			voices
			. filter(func(it: Array) -> bool: return not is_instance_valid(it[0]) or it[0] is AudioStreamPlayer)
			. size()
		),
		6
	)
	expect(nets[1].get_parent().effects, [0, 10, 20, 30, 40, 50])
	await until(func() -> bool: return root.get_child_count() == 2)


func test_a_smoother_is_drawn_between_two_frames() -> void:
	var net: Tickback = world()
	var flat: Puppet = puppet(net.get_parent(), "Flat")
	var deep := Node3D.new()
	var sync := TickbackSync.new()
	sync.properties = ["position"]
	deep.add_child(TickbackSmoother3D.new())
	deep.add_child(sync)
	net.add_sibling(deep)
	flat.add_child(TickbackSmoother2D.new())
	flat.marks = ["position"]
	flat.rule = func(it: Puppet, _tick: TickbackTick) -> void:
		it.position.x += 10.0
		deep.position.z += 1.0
	net.tick_rate = 5
	net.play_offline()
	await until(func() -> bool: return flat.get_child(0).position.x > -8.0 and flat.get_child(0).position.x < -2.0)
	expect(is_equal_approx(deep.get_child(0).position.z * 10.0, flat.get_child(0).position.x))


func test_the_maths_gives_known_values() -> void:
	var half: int = Fx.parse("0.5")
	expect([half, Fx.from_float(-0.1), Fx.parse("0.1"), Fx.parse("x"), Fx.from_float(NAN)], [32768, -6554, 6554, 0, 0])
	expect(
		[Fx.mul(-3, half), Fx.div(Fx.ONE, 3 * Fx.ONE), Fx.sqrt(2 * Fx.ONE), Fx.div(1, 0) > 1 << 46],
		[-1, 21845, 92681, true]
	)
	expect([Fx.sin(Fx.ONE >> 2), Fx.cos(half), Fx.lerp(0, 10, half), Fx.move_toward(0, 9, 4)], [Fx.ONE, -Fx.ONE, 5, 4])
	var slope := Vector2i(3, 4) * Fx.ONE
	expect([FxVector.length(slope), FxVector.normalized(slope)], [5 * Fx.ONE, Vector2i(39321, 52428)])
	expect([FxVector.rotated(slope, half), FxVector.angle(Vector2i(0, 5))], [-slope, Fx.ONE >> 2])
	expect(FxVector.scaled(slope, -(1 << 40)), Vector2i.ONE * -0x7fffffff)
	expect(FxVector.to_vector2(FxVector.from_vector2(Vector2(1.5, -2))), Vector2(1.5, -2))
	var box := Rect2i(0, 0, Fx.ONE, Fx.ONE)
	var wall := Rect2i(3 * Fx.ONE, 0, Fx.ONE, Fx.ONE)
	expect(
		[FxCollision.sweep_rect(box, Vector2i(4 * Fx.ONE, 0), wall), FxCollision.sweep_rect(box, -slope, wall)],
		[half, -1]
	)
	expect(FxCollision.ray_to_circle(Vector2i.ZERO, slope * 2, slope * 2, 5 * Fx.ONE) in [half - 1, half])
	expect(
		[
			FxCollision.circles_overlap(Vector2i.ZERO, 2 * Fx.ONE, slope, 3 * Fx.ONE),
			FxCollision.rects_overlap(box, box)
		],
		[false, true]
	)
