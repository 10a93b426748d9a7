extends CanvasLayer
## Starts a match, and shows how it stands. Nothing here rolls back.

const PORT: int = 7000

var _notice: String = "WASD and space; offline, also the arrows and enter"

@onready var _game: Snowballs = get_parent()
@onready var _net: Tickback = $"../Tickback"
@onready var _buttons: Control = $Buttons
@onready var _address: LineEdit = $Buttons/Address
@onready var _banner: Label = $Banner


func _ready() -> void:
	_offer("Join", func() -> int: return _net.join(_address.text))
	_offer("Host", _net.host.bind(PORT))
	_offer("Offline", _net.play_offline)
	_offer("Rematch", _net.request_rematch)
	_net.started.connect(_say.bind(""))
	_net.ended.connect(_say)
	_net.finished.connect(_announce)


func _process(_delta: float) -> void:
	var phase: int = _net.get_phase()
	_buttons.visible = phase in [Tickback.PHASE_IDLE, Tickback.PHASE_FINISHED, Tickback.PHASE_ENDED]
	var scores := PackedStringArray()
	for player: Player in _game.players:
		scores.append(str(player.score))
	_banner.text = " : ".join(scores) + "\n" + ("Waiting for a player" if phase == Tickback.PHASE_WAITING else _notice)


func _offer(words: String, action: Callable) -> void:
	var button := Button.new()
	button.text = words
	button.focus_mode = Control.FOCUS_NONE
	button.pressed.connect(func() -> void: _say("Waiting" if action.call() == OK else _net.get_error_message()))
	_buttons.add_child(button)


func _announce(winners: PackedInt32Array) -> void:
	_say("A draw" if winners.is_empty() else ["Red wins", "Blue wins"][winners[0] % 2])


func _say(words: String) -> void:
	_notice = words
