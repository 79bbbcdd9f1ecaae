extends SceneTree
## One side of the comparison: `-- LIBRARY serve`, or `-- LIBRARY join ADDRESS`.

const BODIES := 250
const CLIENTS := 8
const WARM_UP_TICKS := 300
const TICKS := 1200
const HALF_WIDTH := 30.0

var library: String = OS.get_cmdline_user_args()[0]
var scene := PackedScene.new()
var joined := 0


func _initialize() -> void:
	await process_frame
	Engine.max_fps = 60
	var body := Node3D.new()
	body.name = "Body"
	if library != "none":
		body.add_child(
			tickwire_synchronizer() if library == "tickwire" else godot_synchronizer(), true
		)
		body.get_child(0).owner = body
	scene.pack(body)
	body.free()
	ResourceSaver.save(scene, "res://body_%d.tscn" % OS.get_process_id())
	scene = load("res://body_%d.tscn" % OS.get_process_id())
	if OS.get_cmdline_user_args()[1] == "serve":
		await serve()
	else:
		await watch(
			range(CLIENTS).map(func(_it: int) -> Node: return open(OS.get_cmdline_user_args()[2]))
		)
	quit()


func tickwire_synchronizer() -> Node:
	var synchronizer := TickwireSynchronizer.new()
	synchronizer.component_name = "Body"
	for sent: Array in [["position", 0.01], ["quaternion", 0.0007]]:
		var property := TickwireProperty.new()
		property.path = sent[0]
		property.step = sent[1]
		synchronizer.properties.append(property)
	return synchronizer


func godot_synchronizer() -> Node:
	var synchronizer := MultiplayerSynchronizer.new()
	synchronizer.replication_config = SceneReplicationConfig.new()
	for path: String in [".:position", ".:quaternion"]:
		synchronizer.replication_config.add_property(path)
	return synchronizer


## Gives the node that the bodies go under. With no address, it is the server.
func open(address := "") -> Node:
	var end := Node.new()
	root.add_child(end)
	if library == "tickwire":
		var session := TickwireSession.new()
		var spawner := TickwireSpawner.new()
		spawner.scenes.append(scene)
		end.add_child(session)
		end.add_child(spawner)
		session.player_joined.connect(func(_player: int) -> void: joined += 1)
		if address:
			session.join(address)
		elif session.serve("127.0.0.1:0") == OK:
			print("at ", session.get_join_string())
	elif library == "godot":
		set_multiplayer(SceneMultiplayer.new(), end.get_path())
		var spawner := MultiplayerSpawner.new()
		spawner.add_spawnable_scene(scene.resource_path)
		spawner.spawn_path = ".."
		end.add_child(spawner, true)
		var peer := ENetMultiplayerPeer.new()
		peer.set_bind_ip("127.0.0.1")
		if address:
			peer.create_client("127.0.0.1", int(address.get_slice(":", 1)))
		elif peer.create_server(0) == OK:
			print("at 127.0.0.1:", peer.host.get_local_port())
		end.multiplayer.multiplayer_peer = peer
		end.multiplayer.server_relay = false
		end.multiplayer.peer_connected.connect(func(_peer: int) -> void: joined += 1)
	else:
		joined = CLIENTS
		print("at 127.0.0.1:9")
	return end


## Each body flies at 1 to 4 m/s, spins, bounces off the walls, and is knocked every 2 s or so.
func serve() -> void:
	var end := open()
	while joined < CLIENTS:
		await physics_frame
	seed(1)
	var flights := []
	for index in BODIES:
		var body := scene.instantiate()
		body.position = direction() * randf() * HALF_WIDTH
		end.add_child(body, true)
		flights.append({body = body})
	for tick in WARM_UP_TICKS + TICKS:
		if tick == WARM_UP_TICKS:
			print("from now")
		for it: Dictionary in flights:
			if tick == 0 or randf() < 1.0 / 120:
				it.stride = direction() * randf_range(1, 4) / 60
				it.turn = Quaternion(direction(), randf() * PI / 4 / 60)
			if (it.body.position + it.stride).length() > HALF_WIDTH:
				it.stride = it.stride.bounce(it.body.position.normalized())
			it.body.position += it.stride
			it.body.quaternion = (it.turn * it.body.quaternion).normalized()
		await physics_frame
	print("until now")
	await create_timer(2).timeout
	print_bodies(end)
	await create_timer(3).timeout


## Prints each client's bodies once they have stood still for a second.
func watch(ends: Array) -> void:
	var last: Variant = null
	while true:
		await create_timer(1).timeout
		var body: Node3D = ends[0].get_node_or_null("Body")
		if body and body.position == last:
			ends.map(print_bodies)
			return
		last = body.position if body else null


func print_bodies(end: Node) -> void:
	var bodies := end.get_children().filter(func(it: Node) -> bool: return it is Node3D)
	var place := func(it: Node3D) -> Array: return [it.position.x, it.position.y, it.position.z]
	print("bodies ", JSON.stringify(bodies.map(place)))


func direction() -> Vector3:
	return Vector3(randfn(0, 1), randfn(0, 1), randfn(0, 1)).normalized()
