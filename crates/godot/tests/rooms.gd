extends "rig.gd"
## Rooms, in the lobby that LOBBY names.


func peer() -> Tickback:
	var net: Tickback = churning_world()
	net.lobby_url = OS.get_environment("LOBBY")
	net.frame_limit = 90
	return net


func test_a_public_room_is_listed_and_joined() -> void:
	var host: Tickback = peer()
	var guest: Tickback = peer()
	var codes: Array = heard(host.room_entered)
	var lists: Array = heard(guest.rooms_listed)
	expect(host.open_room("friday"), OK)
	await until(func() -> bool: return not codes.is_empty())
	guest.list_rooms()
	await until(func() -> bool: return not lists.is_empty())
	expect([lists[0][0][0].name, lists[0][0][0].code, guest.join_room(codes[0][1])], ["friday", codes[0][0], OK])
	await until(func() -> bool: return host.is_over() and guest.is_over())
	expect([guest.get_frame(), guest.get_checksum()], [90, host.get_checksum()])


func test_a_room_that_is_gone_is_named() -> void:
	var net: Tickback = peer()
	var ends: Array = heard(net.ended)
	net.join_room("a-aaaaa-bbbbb-ccccc-ddddd")
	await until(func() -> bool: return not ends.is_empty())
	expect("no room" in ends[0][0])
