class_name TickbackAnimationPlayer
extends AnimationPlayer
## An animation player that moves on by one frame in each tick, and rolls back.
##
## Use [method play_clip] in place of [method AnimationPlayer.play]. It sets only values: method and audio tracks do not
## run, and clips do not blend. Values between two keys are floats, so a tick may read only tracks that are discrete.

## Emitted within the tick in which a clip that does not loop reaches its end.
signal clip_finished(tick: TickbackTick, finished: StringName)

## The animation that is on, or none.
var clip: StringName = &""
## The frames that it has played.
var clip_frame: int = 0

var _rate: int = 60


## Plays an animation from its start. Call it in a tick.
func play_clip(animation: StringName) -> void:
	if not has_animation(animation):
		push_error("tickback: %s has no animation %s" % [name, animation])
		return
	clip = animation
	clip_frame = 0
	_pose()


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		callback_mode_process = ANIMATION_CALLBACK_MODE_PROCESS_MANUAL


func _rollback_properties() -> PackedStringArray:
	return ["clip", "clip_frame", "_rate"]


func _rollback_tick(tick: TickbackTick) -> void:
	_rate = tick.rate
	if not has_animation(clip):
		return
	var loops: bool = get_animation(clip).loop_mode != Animation.LOOP_NONE
	if loops or clip_frame < _frames():
		clip_frame += 1
		_pose()
		if not loops and clip_frame == _frames():
			clip_finished.emit(tick, clip)


func _rollback_loaded() -> void:
	_pose()


func _frames() -> int:
	return maxi(1, roundi(get_animation(clip).length * _rate))


func _pose() -> void:
	# A clip that was rolled back may have set what the one before it does not.
	if has_animation(&"RESET"):
		_show(&"RESET", 0.0)
	if not has_animation(clip):
		return
	var frame: int = clampi(clip_frame, 0, _frames())
	match get_animation(clip).loop_mode:
		Animation.LOOP_LINEAR:
			frame = posmod(clip_frame, _frames())
		Animation.LOOP_PINGPONG:
			frame = _frames() - absi(posmod(clip_frame, 2 * _frames()) - _frames())
	_show(clip, float(frame) / maxi(1, _rate))


func _show(animation: StringName, seconds: float) -> void:
	assigned_animation = animation
	seek(seconds, true, true)
