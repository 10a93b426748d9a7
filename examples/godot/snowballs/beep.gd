extends TickbackSound
## Makes its own stream: a tone that dies away.

const SAMPLES: int = 3000

# A rollback may make a scene again, so what is costly to make is shared.
static var _tones: Dictionary[float, AudioStreamWAV] = {}

@export var hertz: float = 440.0


func _ready() -> void:
	if not _tones.has(hertz):
		_tones[hertz] = _tone()
	stream = _tones[hertz]


func _tone() -> AudioStreamWAV:
	var wave := AudioStreamWAV.new()
	var bytes := PackedByteArray()
	bytes.resize(SAMPLES)
	wave.mix_rate = 22050
	for index: int in SAMPLES:
		bytes.encode_s8(index, int(sin(TAU * hertz * index / wave.mix_rate) * 60 * (SAMPLES - index) / SAMPLES))
	wave.data = bytes
	return wave
