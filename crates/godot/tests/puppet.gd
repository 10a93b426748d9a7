extends Node2D
## A node with a property of each kind, whose tick a test gives.

signal rang

@export var listens: bool = false
@export var marks := PackedStringArray(["count", "friend", "friends", "anything"])

var count: int = 0
var friend: Node
var friends: Array[Node] = []
var anything: Variant
var by_name: Dictionary[String, int] = {}
var skin: Resource
var rule: Callable
var effects: Array = []


func _ready() -> void:
	if listens:
		get_parent().rang.connect(_answer)


func _answer() -> void:
	get_parent().count = hash([get_parent().count, count])
	get_parent().anything += 1


func _rollback_properties() -> PackedStringArray:
	return marks


func _rollback_tick(tick: TickbackTick) -> void:
	if rule.is_valid():
		rule.call(self, tick)


func _rollback_is_valid() -> bool:
	return count != -13


func _rollback_effect(value: Variant) -> void:
	effects.append(value)
