@tool
extends SceneTree
## Opens the editor's help for each class of the addon, and fails if anything there has no description.
## It also checks the properties that the inspector offers.


func _initialize() -> void:
	await create_timer(1.0).timeout
	# An extension's help is read only after Godot's own has been.
	await _page("Node")
	await create_timer(1.0).timeout
	var classes: Array = Array(ClassDB.get_class_list()).filter(
		func(it: String) -> bool: return ClassDB.class_get_api_type(it) == ClassDB.API_EXTENSION
	)
	var failed: bool = classes.is_empty()
	for it: String in classes:
		var page: String = await _page(it)
		if page.is_empty() or page.contains("no description"):
			print("the help of %s is not whole:\n%s" % [it, page])
			failed = true
	var player: Node = (load("res://snowballs/player.tscn") as PackedScene).instantiate()
	if not str(player.get_node("Sync").get_property_list()).contains("seat,aim,score"):
		print("the inspector does not offer a script's variables")
		failed = true
	player.free()
	quit(int(failed))


func _page(of_class: String) -> String:
	var editor: ScriptEditor = EditorInterface.get_script_editor()
	for _attempt: int in 600:
		editor.goto_help("class_name:" + of_class)
		await create_timer(0.1).timeout
		for label: RichTextLabel in editor.find_children("*", "RichTextLabel", true, false):
			var text: String = label.get_parsed_text()
			if text.begins_with("Class:") and text.get_slice("\n", 0).ends_with(of_class):
				return text
	return ""
