// The game of examples/c/tag.c, played by a bot.
//
//   Tag host ADDRESS     hosts for ten seconds; a relay string may follow
//   Tag join STRING      joins for four
using System;
using System.Diagnostics;
using System.Threading;
using Tickwire;

[NetComponent]
struct Position
{
    [NetField(Step = 0.01, Position = true)] public float X, Y;
}

[NetComponent]
struct Runner
{
    public uint Tags;
}

[NetInput]
struct Keys
{
    [NetField(Min = -1, Max = 1)] public sbyte Right, Up;
    [NetField(Press = true)] public bool Tag;
}

static class Tag
{
    // The rules of one tick. The server runs them for every runner, and a client for its own.
    static readonly Action<Step> Rules = world =>
    {
        foreach (var (runner, at) in world.Each<Position>(Timeline.Simulated))
        {
            Keys keys = world.Input<Keys>(runner) ?? default;
            var here = new Position { X = at.X + keys.Right * 6 * world.DeltaSeconds, Y = at.Y + keys.Up * 6 * world.DeltaSeconds };
            world.Set(runner, here);
            if (world.IsServer && keys.Tag && Touches(world, runner, here))
                world.Set(runner, new Runner { Tags = world.Get<Runner>(runner).Value.Tags + 1 });
        }
    };

    // Whether a runner touches another, as its player saw the others.
    static bool Touches(Step world, Entity runner, Position here)
    {
        foreach (var (other, _) in world.Each<Runner>(Timeline.Now))
            if (other != runner && world.SeenBy<Position>(world.Owner(runner), other) is Position there
                && Math.Pow(there.X - here.X, 2) + Math.Pow(there.Y - here.Y, 2) < 1)
                return true;
        return false;
    }

    static void Main(string[] arguments)
    {
        Schema schema = new Schema().Add<Position>().Add<Runner>().Add<Keys>();
        using Session session = arguments[0] == "host"
            ? Session.Host(schema, arguments[1], new Options { Relay = arguments.Length > 2 ? arguments[2] : null })
            : Session.Join(schema, arguments[1]);
        if (session.IsServer) Console.WriteLine($"join with {session.JoinString}");

        session.Disconnected += Console.Error.WriteLine;
        session.PlayerJoined += player =>
        {
            Entity runner = session.Spawn(player);
            session.Set(runner, new Runner());
            session.Set(runner, new Position { X = 2 * player.Id });
            session.SetVisibility(runner, Visibility.Nearby);
            session.SetView(player, runner, 30);
        };
        session.PlayerLeft += (player, why) =>
        {
            foreach (var (runner, _) in session.Each<Runner>(Timeline.Now))
                if (session.Owner(runner) == player) session.Despawn(runner);
        };

        var clock = Stopwatch.StartNew();
        for (int frame = 0; frame < (session.IsServer ? 1200 : 480); frame++)
        {
            var keys = new Keys { Right = (sbyte)(frame / 45 % 2 == 0 ? 1 : -1), Up = 0, Tag = frame % 5 == 0 };
            session.Update(clock.Elapsed.TotalSeconds, keys, Rules);
            Thread.Sleep(8); // A game draws here, and waits for its display.
        }

        int runners = 0;
        foreach (var (runner, at) in session.Each<Position>(Timeline.Drawn))
            Console.WriteLine($"runner {++runners} is at {at.X:F2}, {at.Y:F2} and has {session.Get<Runner>(runner)?.Tags} tags");
        Console.WriteLine($"runners: {runners}, rollbacks: {session.Rollbacks}");
    }
}
