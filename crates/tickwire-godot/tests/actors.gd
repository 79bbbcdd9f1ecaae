extends RefCounted
## The scripts of the tests' nodes.


class Jumper2D:
	extends CharacterBody2D
	var jumps := 0

	func _network_tick(delta: float, input: Dictionary) -> void:
		velocity = Vector2(input.run * 200, velocity.y + 1400 * delta)
		if input.act and is_on_floor():
			velocity.y = -300
			jumps += 1
		move_and_slide()


class Jumper3D:
	extends CharacterBody3D
	var jumps := 0

	func _network_tick(delta: float, input: Dictionary) -> void:
		velocity = Vector3(input.run * 4, velocity.y - 28 * delta, 0)
		if input.act and is_on_floor():
			velocity.y = 6
			jumps += 1
		move_and_slide()


class Chest:
	extends Node
	var flag := false
	var count = 0
	var text := ""
	var cell := Vector2i()
	var tint := Color()
	var bag := []
	var ammo := 0
	var gold := 0


class Shot:
	extends Node2D

	func _network_tick(_delta: float, _input: Dictionary) -> void:
		position.x += 1
		if position.x > 80:
			queue_free()


class Gunner:
	extends Node2D
	static var shot: PackedScene
	var sounds := 0

	func _network_tick(_delta: float, input: Dictionary) -> void:
		position.x += 0.1
		if input.act:
			$Synchronizer.spawn(shot).position.y = position.y
			sounds += int($Synchronizer.once("bang"))


class Shop:
	extends Node
	var heard := []

	@rpc("any_peer")
	func buy(count: int) -> Array:
		return [2 * count, get_parent().session.get_sender()]

	@rpc("reliable")
	func announce(words: String) -> void:
		heard.append(words)


class Forger:
	extends Node

	@rpc("any_peer")
	func announce(_words: String) -> void:
		pass


class Quitter:
	extends Node
	var method := ""

	func _network_tick(_delta: float, _input: Dictionary) -> void:
		get_parent().session.call(method)


static func jumper(is_flat: bool) -> Node:
	var body: Node = Jumper2D.new() if is_flat else Jumper3D.new()
	body.add_child(box(is_flat, Vector3.ZERO, Vector3.ONE))
	return body


## A floor and a wall.
static func level(is_flat: bool) -> Node:
	var body: Node = StaticBody2D.new() if is_flat else StaticBody3D.new()
	body.add_child(box(is_flat, Vector3(0, -2, 0), Vector3(60, 1, 4)))
	body.add_child(box(is_flat, Vector3(9, 0, 0), Vector3(1, 20, 4)))
	return body


## In 2D, a metre is 50 pixels.
static func box(is_flat: bool, at: Vector3, size: Vector3) -> Node:
	var node: Node = CollisionShape2D.new() if is_flat else CollisionShape3D.new()
	node.shape = RectangleShape2D.new() if is_flat else BoxShape3D.new()
	node.shape.size = Vector2(size.x, size.y) * 50 if is_flat else size
	node.position = Vector2(at.x, -at.y) * 50 if is_flat else at
	return node
