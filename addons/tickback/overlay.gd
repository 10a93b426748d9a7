class_name TickbackOverlay
extends Control
## Shows a match's ping, rollback depth and cost, with a graph of the last display frames. Put it in a [CanvasLayer].

const _PHASES: PackedStringArray = [
	"idle", "connecting", "in the lobby", "joining", "playing", "waiting", "finished", "ended"
]
const _SAMPLES: int = 120
const _WIDTH: float = 2.0 * _SAMPLES
const _MARGIN: float = 8.0
const _LINE: float = 18.0
const _GRAPH: float = 24.0

## The node whose match it shows.
@export var tickback: Tickback

var _depths := PackedFloat64Array()
var _costs := PackedFloat64Array()


func _init() -> void:
	mouse_filter = MOUSE_FILTER_IGNORE
	process_mode = PROCESS_MODE_ALWAYS
	custom_minimum_size = Vector2(_WIDTH, 4 * _LINE + 2 * (_GRAPH + 4.0)) + Vector2.ONE * 2 * _MARGIN


func _process(_delta: float) -> void:
	if not is_instance_valid(tickback) or not is_visible_in_tree():
		return
	var stats: Dictionary = tickback.get_stats()
	_depths = _depths.slice(1 - _SAMPLES) + PackedFloat64Array([stats.get("depth", 0)])
	_costs = _costs.slice(1 - _SAMPLES) + PackedFloat64Array([stats.get("cost", 0.0) * 1000.0])
	queue_redraw()


func _draw() -> void:
	if not is_instance_valid(tickback):
		return
	var ping: float = 0.0
	var loss: float = 0.0
	for peer: Dictionary in tickback.get_peers():
		ping = maxf(ping, peer.ping)
		loss = maxf(loss, peer.loss)
	var delay: int = tickback.get_stats().get("delay", 0)
	draw_rect(Rect2(Vector2.ZERO, custom_minimum_size), Color(0.0, 0.0, 0.0, 0.7))
	var top: float = _text(_MARGIN, "%s, frame %d" % [_PHASES[tickback.get_phase()], tickback.get_frame()])
	top = _text(top, "ping %d ms, loss %d%%, delay %d" % [roundi(ping * 1000), roundi(loss * 100), delay])
	top = _graph(_text(top, "rollback depth, up to %d" % _most(_depths)), _depths, 8.0, Color.ORANGE)
	_graph(_text(top, "cost, up to %.2f ms" % _most(_costs)), _costs, 1.0, Color.SKY_BLUE)


func _most(samples: PackedFloat64Array) -> float:
	return 0.0 if samples.is_empty() else Array(samples).max()


# This and the next return where the row below begins.
func _text(top: float, words: String) -> float:
	draw_string(get_theme_default_font(), Vector2(_MARGIN, top + _LINE - 5.0), words, HORIZONTAL_ALIGNMENT_LEFT, -1, 14)
	return top + _LINE


func _graph(top: float, samples: PackedFloat64Array, least_full: float, color: Color) -> float:
	var full: float = maxf(least_full, _most(samples))
	draw_rect(Rect2(_MARGIN, top, _WIDTH, _GRAPH), Color(1.0, 1.0, 1.0, 0.1))
	for index: int in samples.size():
		var height: float = _GRAPH * samples[index] / full
		draw_rect(Rect2(_MARGIN + 2.0 * index, top + _GRAPH - height, 2.0, height), color)
	return top + _GRAPH + 4.0
