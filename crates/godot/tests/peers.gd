extends "rig.gd"
## Several peers in one process, each with a world of its own.


func at(net: Tickback) -> String:
	return "127.0.0.1:%d" % net.get_port()


func all_over(nets: Array) -> bool:
	return nets.all(func(net: Tickback) -> bool: return net.is_over())


func test_a_late_joiner_a_spectator_and_a_replay_get_the_same_nodes() -> void:
	var nets: Array = [churning_world(), churning_world(), churning_world(), churning_world()]
	var host: Tickback = nets[0]
	var joins: Array = heard(host.seats_joined)
	host.seats = 3
	host.start_with = 2
	host.frame_limit = 360
	host.replay_folder = "user://late"
	nets[1].simulated_ping = 100
	nets[1].simulated_loss = 0.05
	host.host(0)
	nets[1].join(at(host))
	await until(func() -> bool: return host.get_frame() > 60)
	nets[2].join(at(host))
	nets[3].watch(at(host))
	await until(all_over.bind(nets))
	var checksum: String = host.get_checksum()
	var tree: Array = Array(host.get_parent().get_tree_string().split("\n")).filter(
		func(it: String) -> bool: return "@" not in it
	)
	expect(joins.back()[0] == PackedInt32Array([2]) and host.get_stats().rollbacks > 10 and "Thing" in str(tree))
	for net: Tickback in nets:
		expect([net.get_phase(), net.get_checksum(), net.get_stats().desyncs], [Tickback.PHASE_FINISHED, checksum, 0])

	host.stop()
	var ends: Array = heard(host.replay_ended)
	expect(host.play_replay("user://late/" + DirAccess.get_files_at("user://late")[-1]), OK)
	expect([host.verify_replay(), host.get_replay_length() >= 360, host.get_checksum()], [OK, true, checksum])
	expect([host.seek_replay(300), host.get_frame()], [OK, 300])
	host.replay_speed = 8.0
	await until(func() -> bool: return not ends.is_empty())
	expect(host.get_checksum(), checksum)


func test_peers_that_start_differently_are_told_where() -> void:
	var nets: Array = [world(), world()]
	var reports: Array = heard(nets[1].desynced)
	puppet(nets[0].get_parent(), "Door").count = 1
	puppet(nets[1].get_parent(), "Door").count = 2
	nets[0].host(0)
	nets[1].join(at(nets[0]))
	await until(nets[1].is_over)
	expect(str(reports).contains("Door.count is 2 here and 1 on peer 0"), true, str(reports))


func test_loadouts_commands_and_a_rematch_reach_the_ticks() -> void:
	var rule := func(top: Puppet, tick: TickbackTick) -> void:
		if tick.get_commands(1):
			top.anything = [tick.get_settings(), tick.get_loadout(1), tick.get_commands(1)[0]]
			tick.finish([1])
	var nets: Array = [world(rule), world(rule)]
	var results: Array = heard(nets[0].finished)
	nets[0].settings = [1]
	nets[1].loadout = [2]
	nets[1].started.connect(func() -> void: nets[1].send_command(1, [3]))
	nets[0].host(0)
	nets[1].join(at(nets[0]))
	await until(all_over.bind(nets))
	expect(str(nets[0].get_parent().anything), "[[1], [2], [3]]")
	expect([nets[1].change_loadout([4]), nets[0].request_rematch(), nets[1].request_rematch()], [OK, OK, OK])
	await until(func() -> bool: return results.size() == 2)
	expect(str([nets[0].get_parent().anything, results[1]]), "[[[1], [4], [3]], [[1]]]")


func test_a_party_chats_and_the_winner_stays_on() -> void:
	var rule := func(_top: Puppet, tick: TickbackTick) -> void:
		if tick.frame == 10:
			tick.finish([1])
	var nets: Array = [world(rule), world(rule), world(rule)]
	var lines: Array = heard(nets[2].chat_received)
	var ends: Array = heard(nets[2].ended)
	for index: int in 3:
		nets[index].party = true
		nets[index].player_name = ["red", "green", "blue"][index]
		expect(nets[index].join(at(nets[0])) if index else nets[0].host(0), OK)
		await until(func() -> bool: return nets[index].get_phase() == Tickback.PHASE_LOBBY)
	expect_error(nets[0], nets[0].change_party_settings({"rotation": "king"}), "`rotation`: it must be fixed")
	expect_error(nets[1], nets[1].change_party_settings({"first_to": 2}), "only the host")
	expect([nets[0].change_party_settings({"rotation": "winner_stays"}), nets[1].say("[b]hi")], [OK, OK])
	await until(func() -> bool: return not lines.is_empty() and nets[1].get_party_settings().rotation == "winner_stays")
	expect(lines[0].slice(1), ["green", "[b]hi"])
	for played: int in 2:
		await until(
			func() -> bool: return nets.all(func(net: Tickback) -> bool: return net.get_outcomes().size() == played)
		)
		for net: Tickback in nets:
			net.set_ready(true)
		await until(func() -> bool: return nets[2].get_outcomes().size() > played)
	expect([nets[2].get_outcomes()[1].names, nets[2].get_members()[0].seat], [PackedStringArray(["blue", "green"]), 0])
	expect(ends.is_empty() and nets[0].kick(nets[0].get_members()[2].id) == OK)
	await until(func() -> bool: return not ends.is_empty())


func test_a_host_is_found_on_the_local_network() -> void:
	var nets: Array = [world(), world()]
	nets[0].lan_name = "friday"
	nets[0].host(0)
	await until(func() -> bool: return not nets[1].search_lan().is_empty())
	expect([nets[1].search_lan()[0].name, nets[1].join(nets[1].search_lan()[0].address)], ["friday", OK])
	await until(func() -> bool: return nets[1].get_frame() > 0)
