class_name TickbackTimer
extends Node
## A timer that counts frames, and rolls back. Godot's [Timer] does neither.

## Emitted within the tick in which the time runs out, so its handlers are part of that tick.
signal timeout(tick: TickbackTick)

## The frames from a start to the timeout.
@export_range(1, 3600, 1, "or_greater") var wait_frames: int = 60
## Whether it stops at the timeout, or starts again.
@export var one_shot: bool = false
## Whether it starts with the match.
@export var autostart: bool = false

## The frames until the timeout, or 0 if it is stopped.
var frames_left: int = 0


## Starts it, or starts it again. With [param frames], that becomes [member wait_frames].
func start(frames: int = 0) -> void:
	if frames > 0:
		wait_frames = frames
	frames_left = wait_frames


## Stops it, with no timeout.
func stop() -> void:
	frames_left = 0


## Whether it is not running.
func is_stopped() -> bool:
	return frames_left <= 0


func _notification(what: int) -> void:
	if what == NOTIFICATION_READY and autostart:
		start()


func _rollback_properties() -> PackedStringArray:
	return ["frames_left", "wait_frames", "one_shot"]


func _rollback_tick(tick: TickbackTick) -> void:
	if is_stopped():
		return
	frames_left -= 1
	if frames_left == 0:
		if not one_shot:
			start()
		timeout.emit(tick)
