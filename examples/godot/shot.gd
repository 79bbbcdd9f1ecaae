extends Node2D

var speed := 0


func _network_tick(delta: float, _input: Dictionary) -> void:
	position.x += speed * delta
	if position.x < 0 or position.x > 800:
		queue_free()
	var shooter: int = $Synchronizer.player
	for body in get_tree().get_nodes_in_group("players"):
		# It hits where the shooter saw the other player.
		var seen: Variant = body.synchronizer.seen_by(shooter, "position")
		if body.synchronizer.player != shooter and seen != null and position.distance_to(seen) < 20:
			body.hits += 1
			queue_free()
