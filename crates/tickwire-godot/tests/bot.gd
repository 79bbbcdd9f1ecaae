extends SceneTree
## Plays the example by its keys, and prints what this end came to see.

var main: Node


func _initialize() -> void:
	main = load("res://main.tscn").instantiate()
	main.listen = "127.0.0.1:0"
	root.add_child(main)
	await create_timer(0.1).timeout
	while get_nodes_in_group("players").size() < 3:
		await physics_frame
	var session: TickwireSession = main.session
	if session.is_server():
		while get_nodes_in_group("players").size() > 1:
			await physics_frame
	else:
		await play()
	quit()


func play() -> void:
	var key := InputEventKey.new()
	key.keycode = KEY_L
	key.pressed = true
	Input.parse_input_event(key)
	await create_timer(1.5).timeout
	for action: String in ["ui_right", "ui_accept", "ui_left", "ui_accept", "ui_up", "ui_down"]:
		Input.action_press(action)
		await create_timer(0.1).timeout
		Input.action_release(action)
		await create_timer(0.4).timeout
	var players := get_nodes_in_group("players")
	var hits: int = players.reduce(func(sum: int, it: Node) -> int: return sum + it.hits, 0)
	print("runners: %d, hits: %d, %s" % [players.size(), hits, main.get_node("%Status").text])
	await create_timer(1).timeout
