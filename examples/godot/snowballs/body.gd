class_name Body
extends Node2D
## A thing with a place in fixed point. Its [member Node2D.position] only follows that, for drawing.

@export var at: Vector2i:
	set(value):
		at = value
		position = FxVector.to_vector2(value)

@onready var game := find_parent("Snowballs") as Snowballs
