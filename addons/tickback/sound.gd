class_name TickbackSound
extends AudioStreamPlayer
## A sound that plays once, however often its tick is run, and stops if that tick was a wrong guess.
##
## It plays to its end even if its node is freed. For a sound with a place, use [method TickbackTick.emit].

var _plays: int = 0
# What is sounding, by the number of its play.
var _voices: Dictionary[int, AudioStreamPlayer] = {}


## Plays the stream. Call it in a tick, in place of [method AudioStreamPlayer.play].
func play_once(tick: TickbackTick) -> void:
	_plays += 1
	tick.emit_keyed(self, _plays, _plays)


func _rollback_properties() -> PackedStringArray:
	return ["_plays"]


func _rollback_effect(number: int) -> void:
	if stream == null:
		return
	var voice := AudioStreamPlayer.new()
	voice.stream = stream
	voice.bus = bus
	voice.volume_db = volume_db
	voice.pitch_scale = pitch_scale
	voice.autoplay = true
	voice.finished.connect(voice.queue_free)
	voice.tree_exiting.connect(_forget.bind(number, voice))
	_voices[number] = voice
	(Engine.get_main_loop() as SceneTree).root.add_child(voice)


func _rollback_effect_cancelled(number: int) -> void:
	if _voices.has(number):
		_voices[number].queue_free()


func _forget(number: int, voice: AudioStreamPlayer) -> void:
	if _voices.get(number) == voice:
		_voices.erase(number)
