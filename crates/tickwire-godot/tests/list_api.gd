extends SceneTree
## Prints the add-on's API, one sorted line for each item.


func _initialize() -> void:
	var lines: Array[String]
	for type in ClassDB.get_class_list():
		if not type.begins_with("Tickwire"):
			continue
		lines.append("%s: extends %s" % [type, ClassDB.get_parent_class(type)])
		var accessors := []
		for it in ClassDB.class_get_property_list(type, true):
			accessors += ["get_" + it.name, "set_" + it.name]
			var choices: String = " " + it.hint_string if it.hint == PROPERTY_HINT_ENUM else ""
			if it.usage != PROPERTY_USAGE_GROUP:
				lines.append("%s: var %s%s" % [type, typed(it), choices])
		for it in ClassDB.class_get_signal_list(type, true):
			lines.append("%s: signal %s" % [type, signature(it)])
		for it in ClassDB.class_get_method_list(type, true):
			if it.name not in accessors:
				lines.append("%s: func %s%s" % [type, signature(it), typed(it["return"])])
	lines.sort()
	print("\n".join(lines))
	quit()


func signature(it: Dictionary) -> String:
	var defaults: String = " defaults %s" % [it.default_args] if it.default_args else ""
	return "%s(%s)%s" % [it.name, ", ".join(it.args.map(typed)), defaults]


func typed(it: Dictionary) -> String:
	return "%s: %s" % [it.name, it["class_name"] if it["class_name"] else type_string(it.type)]
