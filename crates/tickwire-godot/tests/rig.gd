extends SceneTree
## Builds scenes and ends of a match, each with a world of its own, in one process.


class End:
	extends SubViewport
	var session := TickwireSession.new()
	var spawner := TickwireSpawner.new()


func property(path: String, settings := {}) -> TickwireProperty:
	var made := TickwireProperty.new()
	made.path = path
	for key: String in settings:
		made.set(key, settings[key])
	return made


func synchronize(node: Node, kind: String, properties: Array, settings := {}) -> Node:
	var synchronizer := TickwireSynchronizer.new()
	synchronizer.name = "Synchronizer"
	synchronizer.component_name = kind
	synchronizer.properties.assign(properties)
	for key: String in settings:
		synchronizer.set(key, settings[key])
	node.name = kind
	node.add_child(synchronizer)
	return node


func scene(node: Node, kind: String, properties: Array, settings := {}) -> PackedScene:
	for child in synchronize(node, kind, properties, settings).find_children("*", "", true, false):
		child.owner = node
	var packed := PackedScene.new()
	packed.pack(node)
	node.free()
	return packed


func new_end(scenes: Array) -> End:
	var end := End.new()
	end.own_world_3d = true
	end.spawner.scenes.assign(scenes)
	end.session.name = "Session"
	end.session.input = {run = 0.0, act = false}
	end.session.presses = ["act"]
	end.add_child(end.session)
	end.add_child(end.spawner)
	root.add_child(end)
	return end


func frames(count: int) -> void:
	for frame in count:
		await physics_frame
