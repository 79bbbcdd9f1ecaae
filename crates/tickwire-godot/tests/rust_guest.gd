extends "res://rig.gd"
## Joins the Rust server of `tickwire-c`'s example, and fails unless its runner is predicted.


class Runner:
	extends Node2D
	var tags := -1

	func _network_tick(delta: float, input: Dictionary) -> void:
		position += Vector2(input.right, input.up) * 6 * delta


func _initialize() -> void:
	await process_frame
	var properties := [property("position", {wire_name = "Position"}), property("tags")]
	var end := new_end([scene(Runner.new(), "Runner", properties)])
	end.session.input = {right = 0, up = 0}
	end.session.input_name = "Keys"
	end.session.presses = []
	end.session.join(OS.get_cmdline_user_args()[0])
	while not end.has_node("Runner"):
		await physics_frame
	await frames(60)
	end.session.input.right = 1
	await frames(60)
	end.session.input.right = 0
	await frames(30)
	var runner: Runner = end.get_node("Runner")
	print("a Godot client ran to %s on a Rust server" % runner.position)
	quit(0 if absf(runner.position.x - 6) < 1 and runner.tags == 0 else 1)
