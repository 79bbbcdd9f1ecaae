extends Node2D
## Host or join. From a terminal: `-- host [RELAY_STRING]`, or `-- join JOIN_STRING`.

const PLAYER := preload("res://player.tscn")
const LINKS: Array[String] = ["off", "rtt=100ms,loss=1%", "rtt=250ms,jitter=30ms,loss=10%"]

@export var listen := "0.0.0.0:0"

var link := 0

@onready var session: TickwireSession = $Session
@onready var address: LineEdit = %Address


func _ready() -> void:
	%Host.pressed.connect(host)
	%Join.pressed.connect(join)
	session.player_joined.connect(_on_player_joined)
	session.player_left.connect(_on_player_left)
	session.disconnected.connect(_on_disconnected)
	var arguments := OS.get_cmdline_user_args()
	address.text = "".join(arguments.slice(1))
	if arguments and arguments[0] in ["host", "join"]:
		call(arguments[0])


func host() -> void:
	session.relay = address.text
	if session.host(listen) == OK:
		address.text = session.get_join_string()
		print("join with ", address.text)
		_show_menu(false)


func join() -> void:
	if session.join(address.text) == OK:
		_show_menu(false)


func _physics_process(_delta: float) -> void:
	session.input.run = Input.get_axis("ui_left", "ui_right")
	session.input.jump = Input.is_action_just_pressed("ui_up")
	session.input.shoot = Input.is_action_just_pressed("ui_accept")
	if session.is_online():
		var figures := [LINKS[link], session.get_round_trip() * 1000, session.get_rollbacks()]
		%Status.text = "Arrows move, Space shoots, P opens the panel, L changes the link.\n"
		%Status.text += "Link: %s. Round trip: %d ms. Rollbacks: %d." % figures


func _unhandled_key_input(event: InputEvent) -> void:
	if not session.is_online() or not event.is_pressed() or event.is_echo():
		return
	if event.keycode == KEY_L:
		link = (link + 1) % LINKS.size()
		session.simulate_link(LINKS[link])
	elif event.keycode == KEY_P:
		OS.shell_open(session.get_panel_url())


func _on_player_joined(player: int) -> void:
	$Spawner.spawn(PLAYER, player).position = Vector2(100 + player * 150 % 600, 380)


func _on_player_left(player: int, _reason: String) -> void:
	for body in get_tree().get_nodes_in_group("players"):
		if body.synchronizer.player == player:
			body.queue_free()


func _on_disconnected(reason: String) -> void:
	%Status.text = reason
	link = 0
	_show_menu(true)


func _show_menu(shown: bool) -> void:
	%Host.visible = shown
	%Join.visible = shown
	address.editable = shown
	address.release_focus()
