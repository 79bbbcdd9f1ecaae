// A predicted game of tag, played by bots.
//
//   tag                  a server and two players on a 200 ms link, on a virtual clock
//   tag host ADDRESS     hosts for ten seconds; a relay string may follow
//   tag join STRING      joins for four
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire.h>
#include <time.h>

typedef struct { float x, y; } Position;
typedef struct { uint32_t tags; } Runner;
typedef struct { int8_t right, up; bool tag; } Keys;

static const tw_field position_fields[] = {
    {TW_FIELD(Position, x, TW_F32), .flags = TW_POSITION, .step = 0.01},
    {TW_FIELD(Position, y, TW_F32), .flags = TW_POSITION, .step = 0.01},
};
static const tw_field runner_fields[] = {{TW_FIELD(Runner, tags, TW_U32)}};
static const tw_field keys_fields[] = {
    {TW_FIELD(Keys, right, TW_I8), .min = -1, .max = 1},
    {TW_FIELD(Keys, up, TW_I8), .min = -1, .max = 1},
    {TW_FIELD(Keys, tag, TW_BOOL), .flags = TW_PRESS},
};
enum { POSITION, RUNNER, KEYS, TYPE_COUNT, MAX_PLAYERS = 16 };
static const tw_type types[TYPE_COUNT] = {
    TW_TYPE(Position, TW_COMPONENT, position_fields),
    TW_TYPE(Runner, TW_COMPONENT, runner_fields),
    TW_TYPE(Keys, TW_INPUT, keys_fields),
};

// Stops at a failure, and otherwise says whether something was found.
static bool ok(tw_status status) {
  if (status < 0) fprintf(stderr, "error: %s\n", tw_error()), exit(1);
  return status == TW_OK;
}

// Whether a runner touches another, as its player saw the others.
static bool touches(tw_world *world, tw_entity runner, Position here) {
  tw_entity all[MAX_PLAYERS];
  tw_player player;
  size_t count;
  ok(tw_owner(world, runner, &player));
  ok(tw_list(world, TW_NOW, RUNNER, all, NULL, sizeof(Runner), MAX_PLAYERS, &count));
  for (size_t i = 0; i < count; i++) {
    Position there;
    if (all[i] != runner && ok(tw_seen_by(world, player, POSITION, all[i], &there, sizeof there)) &&
        hypotf(there.x - here.x, there.y - here.y) < 1)
      return true;
  }
  return false;
}

// The rules of one tick. The server runs them for every runner, and a client for its own.
static void step(tw_world *world, void *user) {
  tw_entity runners[MAX_PLAYERS];
  Position at[MAX_PLAYERS];
  size_t count;
  tw_info info = {.size = sizeof info};
  (void)user;
  ok(tw_get_info(world, &info));
  ok(tw_list(world, TW_SIMULATED, POSITION, runners, at, sizeof *at, MAX_PLAYERS, &count));
  for (size_t i = 0; i < count; i++) {
    Keys keys;
    Runner score;
    if (!ok(tw_input(world, runners[i], &keys, sizeof keys))) continue;
    at[i].x += keys.right * 6 * info.delta_seconds;
    at[i].y += keys.up * 6 * info.delta_seconds;
    if (info.is_server && keys.tag && touches(world, runners[i], at[i]) &&
        ok(tw_get(world, TW_NOW, RUNNER, runners[i], &score, sizeof score)))
      ok(tw_set(world, RUNNER, runners[i], &(Runner){score.tags + 1}, sizeof score));
  }
  ok(tw_set_many(world, POSITION, runners, at, sizeof *at, count));
}

// One frame. A server gives each player a runner, and takes it away when they leave.
static void frame(tw_world *world, double seconds, Keys keys) {
  ok(tw_update(world, seconds, &keys, sizeof keys, step, NULL));
  for (tw_event event = {.size = sizeof event}; ok(tw_poll(world, &event));) {
    tw_entity all[MAX_PLAYERS], runner;
    tw_player owner;
    size_t count;
    if (event.kind == TW_PLAYER_JOINED) {
      ok(tw_spawn(world, event.player, 0, &runner));
      ok(tw_set(world, RUNNER, runner, &(Runner){0}, sizeof(Runner)));
      ok(tw_set(world, POSITION, runner, &(Position){2.0f * event.player, 0}, sizeof(Position)));
      ok(tw_set_visibility(world, runner, TW_NEARBY, 0, 0));
      ok(tw_set_view(world, event.player, runner, 30));
    } else if (event.kind == TW_PLAYER_LEFT) {
      ok(tw_list(world, TW_NOW, RUNNER, all, NULL, sizeof(Runner), MAX_PLAYERS, &count));
      while (count--)
        if (ok(tw_owner(world, all[count], &owner)) && owner == event.player) ok(tw_despawn(world, all[count]));
    } else if (event.kind == TW_DISCONNECTED || event.kind == TW_WARNING) {
      fprintf(stderr, "%s\n", event.text);
    }
  }
}

// Prints what a renderer would draw, and closes the world. All is well if someone scored, and the
// prediction was never corrected after the runner appeared.
static int report(tw_world *world) {
  tw_entity runners[MAX_PLAYERS];
  Runner scores[MAX_PLAYERS];
  size_t count, tags = 0;
  tw_info info = {.size = sizeof info};
  ok(tw_get_info(world, &info));
  ok(tw_list(world, TW_DRAWN, RUNNER, runners, scores, sizeof *scores, MAX_PLAYERS, &count));
  for (size_t i = 0; i < count; tags += scores[i++].tags) {
    Position at;
    if (ok(tw_get(world, TW_DRAWN, POSITION, runners[i], &at, sizeof at)))
      printf("a runner at %.2f, %.2f has %u tags\n", at.x, at.y, (unsigned)scores[i].tags);
  }
  printf("runners: %u, rollbacks: %u\n", (unsigned)count, (unsigned)info.rollbacks);
  ok(tw_close(world));
  return tags == 0 || info.rollbacks > 1;
}

static Keys bot(int frames) { return (Keys){.right = frames / 45 % 2 ? -1 : 1, .tag = frames % 5 == 0}; }

int main(int argc, char **argv) {
  tw_options options = {.size = sizeof options, .mode = TW_SERVE, .types = types, .type_count = TYPE_COUNT,
                        .max_players = MAX_PLAYERS};
  tw_world *world, *chaser, *idler;
  if (argc < 3) {
    ok(tw_open(&options, &world));
    ok(tw_simulate_link(world, "rtt=200ms"));
    options.mode = TW_JOIN, options.local_server = world;
    ok(tw_open(&options, &chaser)), ok(tw_open(&options, &idler));
    for (int frames = 0; frames < 600; frames++) {
      frame(world, frames / 60.0, (Keys){0});
      frame(chaser, frames / 60.0, frames < 90 ? (Keys){0} : bot(frames));
      frame(idler, frames / 60.0, (Keys){0});
    }
    int failed = report(chaser);
    ok(tw_close(idler)), ok(tw_close(world));
    return failed;
  }
  options.mode = strcmp(argv[1], "host") ? TW_JOIN : TW_HOST, options.address = argv[2], options.relay = argv[3];
  tw_info info = {.size = sizeof info};
  ok(tw_open(&options, &world)), ok(tw_get_info(world, &info));
  if (info.is_server) printf("join with %s\n", info.join_string), fflush(stdout);
  for (int frames = 0; frames < (info.is_server ? 1200 : 480); frames++) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    frame(world, now.tv_sec + now.tv_nsec / 1e9, bot(frames));
    nanosleep(&(struct timespec){.tv_nsec = 8000000}, NULL); // A game waits for its display here.
  }
  report(world);
}
