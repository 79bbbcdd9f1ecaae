extends "res://rig.gd"
## The add-on's tests. With `--fixed-fps 60` they run on a virtual clock.

const Actors := preload("res://actors.gd")

var errors := Errors.new()
var failures := 0
var server: End
var guests: Array[End]


class Errors:
	extends Logger
	var lines: Array[String]

	func _log_error(
		_function: String,
		_file: String,
		_line: int,
		code: String,
		rationale: String,
		_notify: bool,
		_type: int,
		_traces: Array[ScriptBacktrace]
	) -> void:
		lines.append(code + rationale)


func _initialize() -> void:
	OS.add_logger(errors)
	await process_frame
	for method in get_method_list():
		if method.name.begins_with("test_"):
			await call(method.name)
			await process_frame
			for end in root.get_children():
				end.free()
			equal([], errors.lines)
			errors.lines.clear()
			print("ran ", method.name)
	quit(failures)


func equal(expected: Variant, actual: Variant) -> void:
	if expected != actual:
		failures += 1
		print("FAILED at %s: expected %s, and got %s" % [get_stack()[1], expected, actual])


func expect_error(words: String) -> void:
	var found := errors.lines.find_custom(func(it: String) -> bool: return it.matchn(words))
	equal([words], [words] if found >= 0 else errors.lines)
	errors.lines = errors.lines.filter(func(it: String) -> bool: return not it.matchn(words))


## A host and two guests, on a link of 200 ms.
func start(scenes: Array, prepare := func(_end: End) -> void: pass) -> void:
	server = new_end(scenes)
	guests = [new_end(scenes), new_end(scenes)]
	for end: End in [server] + guests:
		prepare.call(end)
	server.session.host("127.0.0.1:0")
	for guest in guests:
		guest.session.join(server.session.get_join_string())
		guest.session.simulate_link("rtt=200ms")
	await frames(180)


func spawn(packed: PackedScene, guest: int = -1) -> Node:
	return server.spawner.spawn(packed, guests[guest].session.get_player() if guest >= 0 else 0)


func check_jumper(is_flat: bool) -> void:
	var jumper := scene(
		Actors.jumper(is_flat), "Jumper", [property("position"), property("velocity")]
	)
	await start([jumper], func(end: End) -> void: end.add_child(Actors.level(is_flat)))
	var body := spawn(jumper, 0)
	await frames(120)
	var session := guests[0].session
	var own := guests[0].get_node("Jumper")
	var rollbacks := session.get_rollbacks()
	session.input.run = 1.0
	await frames(4)
	equal([true, 0.0], [own.position.x > 0, body.position.x])
	for frame in 300:
		session.input.act = frame % 23 == 0
		await frames(1)
	equal([rollbacks, true, true], [session.get_rollbacks(), body.jumps > 3, body.is_on_wall()])

	# Each shove costs one rollback, whether that lands on the floor or in the air.
	session.input.run = 0.0
	await frames(30)
	for frame in 600:
		session.input.act = frame % 7 == 0 and frame < 500
		if frame % 50 == 0:
			body.position.x -= 0.5
		await frames(1)
	equal(rollbacks + 12, session.get_rollbacks())
	await frames(60)
	equal([body.position, body.position], [own.position, guests[1].get_node("Jumper").position])


func test_a_character_in_2d_is_predicted_against_floors_and_walls() -> void:
	await check_jumper(true)


func test_a_character_in_3d_is_predicted_against_floors_and_walls() -> void:
	await check_jumper(false)


func test_others_are_interpolated_between_snapshots() -> void:
	var rock := scene(Node2D.new(), "Rock", [property("position"), property("rotation")])
	await start([rock], func(end: End) -> void: end.session.ticks_per_snapshot = 4)
	var node := spawn(rock)
	var strides: Array[float]
	var turns: Array[float]
	for frame in 240:
		node.position.x += 1
		node.rotation += 0.1
		var seen: Node2D = guests[0].get_node_or_null("Rock")
		var before := seen.transform if seen else Transform2D()
		await frames(1)
		if frame > 120:
			strides.append(seen.position.x - before.origin.x)
			turns.append(angle_difference(before.get_rotation(), seen.rotation))
	equal([true, true], [strides.min() > 0.9, strides.max() < 1.1])
	equal([true, true], [turns.min() > 0.08, turns.max() < 0.12])


func test_each_type_arrives_and_private_values_only_where_they_may() -> void:
	var values := {
		flag = true,
		count = -7,
		text = "Zoë",
		cell = Vector2i(1, -2),
		tint = Color.RED,
		bag = [1, "a"]
	}
	var properties := values.keys().map(property)
	properties += [property("ammo", {sent_to = 1}), property("gold", {sent_to = 2})]
	var chest := scene(Actors.Chest.new(), "Chest", properties)
	await start([chest])
	var node := spawn(chest, 0)
	for key: String in values:
		node.set(key, values[key])
	node.ammo = 5
	node.gold = 9
	await frames(60)
	var seen := guests.map(func(it: End) -> Node: return it.get_node("Chest"))
	equal(values.values(), values.keys().map(seen[1].get))
	equal([5, 9, 0, 0], [seen[0].ammo, seen[0].gold, seen[1].ammo, seen[1].gold])
	for guest in guests:
		server.session.set_team(guest.session.get_player(), 1)
	await frames(60)
	equal([5, 0], [seen[1].ammo, seen[1].gold])


func test_nodes_come_and_go_with_views_parents_and_levels() -> void:
	var pawn := scene(Node2D.new(), "Pawn", [property("position")], {view_radius = 10})
	var car := scene(Node2D.new(), "Car", [property("position")], {visible_to = 1})
	var hall := Node.new()
	hall.add_child(synchronize(Node2D.new(), "Door", [property("rotation")]))
	var level := scene(hall, "Hall", [])
	await start([pawn, car, level])
	var rider := spawn(pawn, 0)
	var vehicle := spawn(car)
	spawn(level).get_node("Door").rotation = 1.0
	await frames(60)
	equal([true, false], guests.map(func(it: End) -> bool: return it.has_node("Car")))
	equal(1.0, snappedf(guests[1].get_node("Hall/Door").rotation, 0.1))
	rider.reparent(vehicle)
	await frames(60)
	equal([true, false], [guests[0].has_node("Car/Pawn"), guests[1].has_node("Pawn")])
	rider.reparent(server)
	vehicle.queue_free()
	await frames(60)
	equal([true, false], [guests[0].has_node("Pawn"), guests[0].has_node("Car")])


func test_a_shot_shows_at_once_keeps_its_node_and_sounds_once() -> void:
	var shot := scene(Actors.Shot.new(), "Shot", [property("position")])
	Actors.Gunner.shot = shot
	var gunner := scene(Actors.Gunner.new(), "Gunner", [property("position")])
	await start([gunner, shot])
	var node := spawn(gunner, 0)
	await frames(120)
	guests[0].session.input.act = true
	node.position.y = 3
	await frames(3)
	var first := guests[0].get_node_or_null("Shot")
	equal([true, false], [first != null, server.has_node("Shot")])
	await frames(40)
	equal([first, 3.0], [guests[0].get_node("Shot"), snappedf(first.position.y, 0.1)])
	equal([1, true], [guests[0].get_node("Gunner").sounds, guests[1].has_node("Shot")])
	await frames(90)
	equal(
		[false, false, false],
		([server] + guests).map(func(it: End) -> bool: return it.has_node("Shot"))
	)


func test_rpcs_run_where_their_annotation_allows() -> void:
	var shop := scene(Actors.Shop.new(), "Shop", [])
	await start([shop])
	var node := spawn(shop)
	server.session.rpc_players(node.announce.bind("open"))
	await frames(60)
	var seen := guests[0].get_node("Shop")
	equal([["open"], ["open"]], [node.heard, seen.heard])
	var session := guests[0].session
	equal([14, session.get_player()], await session.rpc_server(seen.buy.bind(7)))
	equal([2, server.session.get_player()], await server.session.rpc_server(node.buy.bind(1)))
	session.rpc_server(seen.announce.bind("free"))
	expect_error("*cannot call `announce` of*Shop*")
	session.rpc_server(seen.queue_free)
	expect_error("*`queue_free` of*Shop is not an `@rpc`*")

	# A changed client may claim anything.
	seen.set_script(Actors.Forger)
	equal(null, await session.rpc_server(seen.announce.bind("free")))
	expect_error("*cannot call `announce`*")
	equal(["open"], node.heard)


func test_a_message_goes_by_name_and_a_kicked_player_is_told_why() -> void:
	await start([], func(end: End) -> void: end.session.messages = {Chat = {text = ""}})
	var session := guests[0].session
	session.send_message("Chat", {text = "hello"})
	equal(["Chat", {"text": "hello"}, session.get_player()], await server.session.message_received)
	server.session.kick(session.get_player(), "manners")
	equal(true, "manners" in await session.disconnected)
	equal(OK, session.join(server.session.get_join_string()))
	await session.connected


func test_a_recorded_match_plays() -> void:
	var rock := scene(Node2D.new(), "Rock", [property("position")])
	var record := func(end: End) -> void:
		end.session.record = "res://match.replay" if end == server else ""
	await start([rock], record)
	spawn(rock).position.x = 4
	await frames(30)
	server.session.leave()
	var viewer := new_end([rock])
	viewer.session.play("res://match.replay")
	viewer.session.seek(viewer.session.get_replay_ticks()[1])
	await frames(5)
	equal(4.0, viewer.get_node("Rock").position.x)


func test_a_scripts_mistakes_are_errors_that_name_the_node() -> void:
	equal(FAILED, new_end([scene(Node2D.new(), "Rock", [property("positon")])]).session.serve(""))
	expect_error("*Rock*`positon` does not exist*")
	var chest := Actors.Chest.new()
	chest.add_child(Node2D.new(), true)
	var packed := scene(chest, "Chest", [property("count"), property("Node2D:position")])
	await start([packed])
	var node := spawn(packed)
	await frames(60)
	guests[0].get_node("Chest").free()
	guests[1].spawner.spawn(packed)
	guests[1].session.input.rnu = 1.0
	node.count = "many"
	await frames(2)
	node.count = 1
	node.get_node("Node2D").free()
	await frames(2)
	node.get_node("Synchronizer").free()
	await frames(2)
	expect_error("*Chest: it was freed on a client*")
	expect_error("*Spawner*: only the server can spawn*")
	expect_error("*Session: `rnu` of `Input` was not declared*")
	expect_error("*Chest: property `count` is of type String, and must be of type int")
	expect_error("*Chest: property `Node2D:position` is of a node that has been freed")
	expect_error("*Chest: its TickwireSynchronizer has been freed*")


func test_a_tick_function_may_end_its_session_or_free_it() -> void:
	var quitter := scene(Actors.Quitter.new(), "Quitter", [])
	for method: String in ["leave", "queue_free"]:
		var end := new_end([quitter])
		end.session.serve("")
		end.spawner.spawn(quitter).method = method
		await frames(5)
		equal(false, end.has_node("Quitter"))
