@tool
extends Node2D
## A white disc, for [member CanvasItem.self_modulate] to colour.

@export var radius: float = 16.0


func _draw() -> void:
	draw_circle(Vector2.ZERO, radius, Color.WHITE, true, -1.0, true)
