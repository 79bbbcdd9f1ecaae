extends CharacterBody2D

const SHOT := preload("res://shot.tscn")

var facing := 1
var hits := 0

@onready var synchronizer: TickwireSynchronizer = $Synchronizer


func _process(_delta: float) -> void:
	$Body.color = Color.from_hsv(synchronizer.player * 0.27, 0.6, 0.95)
	$Hits.text = str(hits)


## The server runs this for every player, and a client for its own.
func _network_tick(delta: float, input: Dictionary) -> void:
	velocity.x = clampf(input.run, -1, 1) * 240
	velocity.y += 1400 * delta
	if input.jump and is_on_floor():
		velocity.y = -600
	if input.run:
		facing = 1 if input.run > 0 else -1
	move_and_slide()
	if input.shoot:
		var shot := synchronizer.spawn(SHOT)
		shot.position = position
		shot.speed = facing * 600
