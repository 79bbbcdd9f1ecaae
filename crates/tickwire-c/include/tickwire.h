/* Tickwire's C API. Its manual page is docs/learn/c.md.
 *
 * Generated from crates/tickwire-c/src by cbindgen: edit that, and run `.ci/checks/c --write`.
 *
 * Calls that only a server decides, such as `tw_set_view`, do nothing in a client's step, so that
 * both ends can run the same one. On a client outside its step they give `TW_WRONG_END`. */

#ifndef TICKWIRE_H
#define TICKWIRE_H

#include <stddef.h>
#include <stdint.h>

// The start of a `tw_field` for a member of a struct, as in `{TW_FIELD(Position, x, TW_F32), .step = 0.01}`.
#define TW_FIELD(Struct, member, field_kind)                                      \
  .size = sizeof(tw_field), .name = #member, .offset = offsetof(Struct, member), \
  .member_size = sizeof(((Struct *)0)->member), .kind = (field_kind)

// A `tw_type` for a struct and an array of its fields.
#define TW_TYPE(Struct, role, fields) \
  {sizeof(tw_type), #Struct, sizeof(Struct), (fields), sizeof(fields) / sizeof(tw_field), (role)}

// A `timeline`: the server's present. On a client, the prediction, or else the newest that has come.
#define TW_NOW 1

// The same, of only the entities that this end's step moves: all on a server, and on a client the
// predicted ones.
#define TW_SIMULATED 2

// What this frame should show: the player's own entities predicted, and the others interpolated.
#define TW_DRAWN 3

// An event's `kind`: on a server, `player` has joined. A host's own player does too.
#define TW_PLAYER_JOINED 1

// On a server, `player` has gone for good, for the reason in `text`. Their entities stay.
#define TW_PLAYER_LEFT 2

// On a server that authenticates, `request` waits for `tw_admit`. `text` has the credentials.
#define TW_JOIN_REQUESTED 3

// This client has joined as `player`, or is back after an interruption.
#define TW_CONNECTED 4

// This client's connection broke, for the reason in `text`, and it is reconnecting.
#define TW_INTERRUPTED 5

// This client is out for good, for the reason in `text`.
#define TW_DISCONNECTED 6

// A `message` has come from `player`, or from the server if that is 0. It may be on an `entity`. If
// `request` is not 0, the sender waits for `tw_reply`.
#define TW_RECEIVED 7

// The call whose number is `request` has been answered with a `message`.
#define TW_REPLY 8

// The call whose number is `request` has ended without a reply, for the reason in `text`.
#define TW_CALL_FAILED 9

// What this client's step spawned as `provisional` is now `entity`.
#define TW_SPAWN_MATCHED 10

// The first of a kind of mistake that no call could report. `text` says what it is.
#define TW_WARNING 11

// A `visibility`: every player, which is the default.
#define TW_EVERYONE 1

// Players whose view holds the entity's position.
#define TW_NEARBY 2

// Its owner alone.
#define TW_OWNER 3

// Whom a message is `to`: the server, from a player.
#define TW_TO_SERVER 1

// The player `whom`.
#define TW_TO_PLAYER 2

// Every player but `whom`, who may be 0.
#define TW_TO_ALL 3

// The team `whom`.
#define TW_TO_TEAM 4

// The room `whom`.
#define TW_TO_ROOM 5

// A `channel`: every message arrives, in order.
#define TW_RELIABLE 1

// A message may be lost, and must fit in a packet.
#define TW_UNRELIABLE 2

// A world's `mode`: a server with no player of its own.
#define TW_SERVE 1

// A server and one of its players.
#define TW_HOST 2

// A player, who joins by `address` or in `local_server`.
#define TW_JOIN 3

// The replay whose path is `address`.
#define TW_PLAY 4

// A world's `flags`: each `tw_update` is one tick of the server, for a game with a fixed loop.
#define TW_TICK_ON_UPDATE 1

// Each join comes as a `TW_JOIN_REQUESTED`, and waits for `tw_admit`.
#define TW_AUTHENTICATE 2

// The server sends players each other's inputs, so that they can predict each other.
#define TW_RELAY_INPUTS 4

// A world's `state`: the client has yet to join, or is joining again after an interruption.
#define TW_STATE_CONNECTING 1

// It has joined, or is a server.
#define TW_STATE_CONNECTED 2

// It has left for good.
#define TW_STATE_DISCONNECTED 3

// A field's `kind`: `bool`, or any one byte that is 0 or not.
#define TW_BOOL 1

// `int8_t`
#define TW_I8 2

// `uint8_t`
#define TW_U8 3

// `int16_t`
#define TW_I16 4

// `uint16_t`
#define TW_U16 5

// `int32_t`
#define TW_I32 6

// `uint32_t`
#define TW_U32 7

// `int64_t`
#define TW_I64 8

// `uint64_t`
#define TW_U64 9

// `float`
#define TW_F32 10

// `double`
#define TW_F64 11

// A rotation in four `float`s: x, y, z, w.
#define TW_QUATERNION 12

// A `tw_entity`. It reads as 0 on a client that lacks the entity.
#define TW_ENTITY 13

// An array of `char` that holds UTF-8 and its closing zero.
#define TW_TEXT 14

// A struct of a `uint32_t` length and an array of bytes.
#define TW_BYTES 15

// A field's `flags`: it is a coordinate of the entity, for views. A component may have three.
#define TW_POSITION 1

// In an input, it happens once, as a jump does, and is neither lost nor repeated.
#define TW_PRESS 2

// In an input, it is not relayed to other players.
#define TW_PRIVATE 4

// It is an angle, which wraps from `max` to `min`.
#define TW_WRAP 8

// A type's `role`: a component that is sent to all who see its entity.
#define TW_COMPONENT 1

// A component that only the entity's owner and their team are sent.
#define TW_TEAM_COMPONENT 2

// A component that only the entity's owner is sent.
#define TW_OWNER_COMPONENT 3

// A component that stays on the server, such as a hitbox to rewind.
#define TW_SERVER_COMPONENT 4

// A message. A client may send it on its own entities, or on none.
#define TW_MESSAGE 5

// A message that a client may send on any entity that it sees.
#define TW_OPEN_MESSAGE 6

// What a player does in one tick. A game has at most one, and all zeros must mean "nothing".
#define TW_INPUT 7

// One end of a match, from `tw_open`, or one tick of it, which a step is given. Any thread may use
// the first kind, and calls on it take turns.
typedef struct tw_world tw_world;

// What every call returns. Below zero it has failed, and `tw_error` says why.
typedef int32_t tw_status;

// A player of one server. 0 is none.
typedef uint64_t tw_player;

// An entity, which is named the same on every end. An id is never used twice, and 0 is none.
typedef uint64_t tw_entity;

// Something that has happened. Its pointers last until the world's next `tw_poll`.
typedef struct tw_event {
  // `sizeof(tw_event)`, which the caller sets.
  size_t size;
  // `TW_PLAYER_JOINED` to `TW_WARNING`, each of which says what the other members mean. Ignore any
  // other, which a later library has added.
  uint32_t kind;
  // A message's type.
  uint32_t message;
  // A player, or 0.
  tw_player player;
  // An entity, or 0.
  tw_entity entity;
  // A provisional id, or 0.
  tw_entity provisional;
  // The number of a request or a call, or 0.
  uint64_t request;
  // Never null.
  const char *text;
  // A message's struct, which is aligned for any member of up to 8 bytes.
  const void *value;
} tw_event;

// One member of a struct. Start it with `TW_FIELD`. Each later member is unused while it is zero.
typedef struct tw_field {
  // `sizeof(tw_field)`
  size_t size;
  // What both ends match it by. A dot makes a nested struct, as in `position.x`.
  const char *name;
  // Where the member starts.
  size_t offset;
  // The member's size. With room for several of its kind, it is an array.
  size_t member_size;
  // `TW_BOOL` to `TW_BYTES`.
  uint32_t kind;
  // Any of `TW_POSITION` to `TW_WRAP`.
  uint32_t flags;
  // A float's precision: it arrives within half of this. Without one, it is exact and dear.
  double step;
  // The lowest value of a number, if `min` and `max` differ.
  double min;
  // The highest.
  double max;
  // A larger change of a float is a teleport, and is not drawn as a slide.
  double snap;
  // Nothing is sent while a client's extrapolation stays this close.
  double tolerance;
  // The size of each of a rotation's three parts, of an integer, or of a float with a range.
  uint64_t bits;
} tw_field;

// One of the game's structs. `TW_TYPE` makes one. Calls name it by its place in the game's array.
typedef struct tw_type {
  // `sizeof(tw_type)`
  size_t size;
  // What both ends match it by.
  const char *name;
  // The struct's size, which is at most 1 MiB.
  size_t struct_size;
  // The members that are sent. Tickwire leaves the others alone.
  const struct tw_field *fields;
  // How many they are.
  size_t field_count;
  // `TW_COMPONENT` to `TW_INPUT`.
  uint32_t role;
} tw_type;

// What a world is opened with. Zero or null is the default, and what a mode has no use for is ignored.
typedef struct tw_options {
  // `sizeof(tw_options)`
  size_t size;
  // `TW_SERVE` to `TW_PLAY`.
  uint32_t mode;
  // Any of `TW_TICK_ON_UPDATE` to `TW_RELAY_INPUTS`.
  uint32_t flags;
  // The game's structs.
  const struct tw_type *types;
  // How many they are.
  size_t type_count;
  // Where a server listens, such as `0.0.0.0:7777`; a client's join string; a replay's path.
  const char *address;
  // A server in this process to join, in place of an address, as for a test or a bot.
  struct tw_world *local_server;
  // A relay string, to host from behind a home router.
  const char *relay;
  // The file of the server's identity, which keeps its join string the same. It is made if need be.
  const char *identity;
  // If a server has one, its clients must have the same.
  const char *build_id;
  // What a client gives a server that authenticates.
  const char *credentials;
  // The file to record a replay into.
  const char *record;
  // Where to serve the inspector's panel, such as `127.0.0.1:7700`.
  const char *inspect;
  // Ticks a second; 60 by default.
  double tick_rate;
  // A client also predicts what is this near to its own entities, by the first type with a position.
  double predict_radius;
  // How seldom the world is sent; on every tick by default.
  uint32_t ticks_per_snapshot;
  // The server's seats.
  uint32_t max_players;
} tw_options;

// The game's rules for one tick, which the server and its clients all run. `step` is a world that
// lasts until the function returns. The function must return, and neither throw nor `longjmp`.
typedef void (*tw_step)(struct tw_world *step, void *user);

// How a world stands. A step's world has only the members up to `is_resimulating`.
typedef struct tw_info {
  // `sizeof(tw_info)`, which the caller sets.
  size_t size;
  // The tick that is being stepped, or that this end has reached.
  uint64_t tick;
  // The game time that a tick covers.
  float delta_seconds;
  // 1 if this end has the last word.
  uint8_t is_server;
  // 1 while a client's step runs a tick again, after a rollback.
  uint8_t is_resimulating;
  // `TW_STATE_CONNECTING` to `TW_STATE_DISCONNECTED`.
  uint32_t state;
  // This end's own player, or 0.
  tw_player player;
  // To the server, or 0 while it is not known.
  double round_trip_seconds;
  // How often the prediction has been corrected.
  uint64_t rollbacks;
  // A replay's first tick.
  uint64_t first_tick;
  // A replay's last tick.
  uint64_t last_tick;
  // What players join this server with, or empty. It lasts as long as the world.
  const char *join_string;
  // Where the inspector's panel is, or empty. It lasts as long as the world.
  const char *panel_url;
} tw_info;

// In place of an entity: the match itself, for a component such as the score.
#define TW_MATCH 4294967295

// The call did its work.
#define TW_OK 0

// No failure: there is no such component, input or event.
#define TW_NONE 1

// An argument is null or makes no sense.
#define TW_BAD_ARGUMENT -1

// The world has been closed, or is a step's and that step is over.
#define TW_STALE_HANDLE -2

// A struct or an array is not as large as it must be.
#define TW_WRONG_SIZE -3

// Inside a step, only the step's own world can be used, and not for this.
#define TW_IN_CALLBACK -4

// This end cannot do that, as when a client spawns outside its step.
#define TW_WRONG_END -5

// The entity does not exist.
#define TW_NO_ENTITY -6

// The call was sound and could not be carried out, as for a port that is taken.
#define TW_FAILED -7

// A bug in Tickwire. The world can now only be closed.
#define TW_INTERNAL -8

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Makes an entity for `owner`, or for nobody. With a `source` it is seen by whoever sees that, as a
// bullet should be.
//
// A client can spawn only in its step. The entity shows at once under a provisional id, and later
// takes the server's id or goes away.
tw_status tw_spawn(struct tw_world *world, tw_player owner, tw_entity source, tw_entity *entity);

// Removes an entity with its descendants.
tw_status tw_despawn(struct tw_world *world, tw_entity entity);

// Inserts or changes a component. Setting what is already there costs no bandwidth.
//
// A client can set only in its step, and only what it predicts.
tw_status tw_set(struct tw_world *world,
                 uint32_t component,
                 tw_entity entity,
                 const void *value,
                 size_t size);

// As `tw_set`, for `count` entities and as many structs of `size` bytes. One that fails does not stop
// the others.
tw_status tw_set_many(struct tw_world *world,
                      uint32_t component,
                      const tw_entity *entities,
                      const void *values,
                      size_t size,
                      size_t count);

// Takes a component away.
tw_status tw_remove(struct tw_world *world, uint32_t component, tw_entity entity);

// Reads a component. `TW_NONE` if the entity lacks it, or does not exist.
tw_status tw_get(struct tw_world *world,
                 uint32_t timeline,
                 uint32_t component,
                 tw_entity entity,
                 void *value,
                 size_t size);

// Reads every entity that has a component into two arrays, with room for `capacity` each. Either may
// be null. `count` is how many there are, and if they did not all fit, the status is `TW_WRONG_SIZE`.
tw_status tw_list(struct tw_world *world,
                  uint32_t timeline,
                  uint32_t component,
                  tw_entity *entities,
                  void *values,
                  size_t size,
                  size_t capacity,
                  size_t *count);

// As `tw_get`, rewound to what a player saw when they made this tick's input. Judge their shots by it.
tw_status tw_seen_by(struct tw_world *world,
                     tw_player player,
                     uint32_t component,
                     tw_entity entity,
                     void *value,
                     size_t size);

// In a step, reads this tick's input from the entity's owner. `TW_NONE` if there is none.
tw_status tw_input(struct tw_world *step, tw_entity entity, void *input, size_t size);

// In a step, whether a one-off effect such as a sound should happen. It is `TW_NONE` when a rollback
// meets the same `effect` of the same entity again.
tw_status tw_once(struct tw_world *step,
                  uint32_t effect,
                  tw_entity entity);

// Says whose an entity is, or 0.
tw_status tw_owner(struct tw_world *world, tw_entity entity, tw_player *owner);

// Gives an entity to a player, or with 0 to nobody. Its owner drives it, predicts it and always sees it.
tw_status tw_set_owner(struct tw_world *world,
                       tw_entity entity,
                       tw_player owner);

// Says which entity this one is a child of, or 0.
tw_status tw_parent(struct tw_world *world, tw_entity entity, tw_entity *parent);

// Makes an entity the child of another, or with 0 of none. A child is seen, drawn and despawned with
// its parent. Nothing is moved.
tw_status tw_set_parent(struct tw_world *world,
                        tw_entity entity,
                        tw_entity parent);

// Has a client predict an entity that its player does not own, such as a ball, or with 0 stop.
tw_status tw_set_predicted(struct tw_world *world, tw_entity entity, uint8_t is_predicted);

// Takes the next event, or gives `TW_NONE`. Call it until then after each `tw_update`.
//
// A message from the server comes when the world of its tick is drawn.
tw_status tw_poll(struct tw_world *world, struct tw_event *event);

// Says who is sent an entity. Unless they are 0, `team` sees it too, and only those in `room` do.
tw_status tw_set_visibility(struct tw_world *world,
                            tw_entity entity,
                            uint32_t visibility,
                            uint32_t team,
                            uint32_t room);

// Gives a player a view that follows an entity, or with 0 none.
tw_status tw_set_view(struct tw_world *world, tw_player player, tw_entity around, float radius);

// Puts a player and what they own in a team, or with 0 in none.
tw_status tw_set_team(struct tw_world *world, tw_player player, uint32_t team);

// Puts a player in a room, or takes them out. A player can be in several.
tw_status tw_set_room(struct tw_world *world, tw_player player, uint32_t room, uint8_t is_in);

// Shows one entity to one player whatever its visibility, or stops.
tw_status tw_reveal(struct tw_world *world, tw_player player, tw_entity entity, uint8_t is_shown);

// Sends a message. One that is `on` an entity reaches only those who see that; 0 is on none.
//
// In a step, the server can send to players, and there the same call on a client does nothing.
tw_status tw_send(struct tw_world *world,
                  uint32_t to,
                  uint64_t whom,
                  tw_entity on,
                  uint32_t channel,
                  uint32_t message,
                  const void *value,
                  size_t size);

// An RPC: sends a message to a player, or with 0 to the server, and waits for one of the type `reply`.
// One `TW_REPLY` or `TW_CALL_FAILED` will come with the number `call`.
tw_status tw_call(struct tw_world *world,
                  tw_player player,
                  uint32_t message,
                  const void *value,
                  size_t size,
                  uint32_t reply,
                  uint32_t timeout_ms,
                  uint64_t *call);

// Answers a call, now or later, by the `request` of its event. The newest 4,096 can be answered.
tw_status tw_reply(struct tw_world *world,
                   uint64_t request,
                   uint32_t message,
                   const void *value,
                   size_t size);

// Answers a `TW_JOIN_REQUESTED`. With a null `refusal` it lets them in, and says who they are in
// `player`, which is 0 if they have given up.
tw_status tw_admit(struct tw_world *world,
                   uint64_t request,
                   const char *refusal,
                   tw_player *player);

// Ends a player's match, and tells them why.
tw_status tw_kick(struct tw_world *world, tw_player player, const char *why);

// Starts a server, a client, a host or a replay. It keeps no pointer from `options`.
tw_status tw_open(const struct tw_options *options, struct tw_world **world);

// Leaves or ends the match, and frees the world. It waits up to half a second for the other ends to
// hear. `TW_FAILED` means that the recording is not whole, and the world is freed all the same.
tw_status tw_close(struct tw_world *world);

// One frame: receives, calls `step` for each tick that is due, and sends. It never blocks.
//
// `seconds` is any clock that does not go back. `input` is what the player is doing now, or null
// with a size of 0. `step` may be null.
tw_status tw_update(struct tw_world *world,
                    double seconds,
                    const void *input,
                    size_t input_size,
                    tw_step step,
                    void *user);

// Says how a world stands.
tw_status tw_get_info(struct tw_world *world, struct tw_info *info);

// Simulates a bad link, such as `rtt=150ms,loss=5%`, `4g` or `off`: a client's own, or all a server's.
tw_status tw_simulate_link(struct tw_world *world,
                           const char *spec);

// Moves a replay to a tick.
tw_status tw_seek(struct tw_world *world, uint64_t tick);

// Sets a replay's speed: 1 is as it was played, 0 pauses, and less plays backwards.
tw_status tw_set_speed(struct tw_world *world, double speed);

// Why this thread's last failed call failed. It is never null, and lasts until the next failure.
const char *tw_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TICKWIRE_H */
