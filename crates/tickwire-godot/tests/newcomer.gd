extends "res://rig.gd"
## Builds the two scenes of the manual's page around its scripts, and plays them as host and guest.


func _initialize() -> void:
	await process_frame
	var player := CharacterBody2D.new()
	player.add_child(CollisionShape2D.new())
	player.get_child(0).shape = CircleShape2D.new()
	player.set_script(load("res://player.gd"))
	var properties := [property("position"), property("velocity")]
	ResourceSaver.save(scene(player, "Player", properties), "res://player.tscn")

	var main := Node2D.new()
	main.add_child(TickwireSession.new(), true)
	main.add_child(TickwireSpawner.new(), true)
	main.get_node("TickwireSpawner").scenes.append(load("res://player.tscn"))
	main.set_script(load("res://main.gd"))
	root.add_child(main)
	if main.session.is_server():
		print("join with join")
		await main.session.player_left
	else:
		while not main.has_node("Player2"):
			await physics_frame
		await frames(60)
		var is_own: bool = main.get_node("Player/Synchronizer").player == main.session.get_player()
		var own: Node2D = main.get_node("Player" if is_own else "Player2")
		Input.action_press("ui_down")
		await frames(4)
		print("the guest has moved: ", own.position.y > 100)
	quit()
