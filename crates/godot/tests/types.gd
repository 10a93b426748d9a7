extends SceneTree
## Compiles every script. The project makes a missing type an error.


func _initialize() -> void:
	for folder: String in ["addons/tickback", "snowballs", "tests", "tutorial/local", "tutorial/online"]:
		for file: String in DirAccess.get_files_at(folder):
			if file.ends_with(".gd") and not (load(folder.path_join(file)) as GDScript).can_instantiate():
				push_error("%s does not compile" % file)
	quit()
