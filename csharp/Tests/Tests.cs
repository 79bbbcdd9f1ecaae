// The tests of the C# API, as a plain program, so that one build runs on .NET and on Mono.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using Tickwire;

public struct Quaternion { public float X, Y, Z, W; }
public struct Vector { public float X, Y; }
public enum Stance : byte { Stand, Crouch }

[NetComponent]
struct Place
{
    [NetField(Step = 0.01, Position = true)] public Vector At;
}

[NetComponent(Access = Access.Owner)]
public unsafe struct Kit
{
    public bool IsAlive, IsArmed;
    public Stance Stance;
    [NetField(Skip = true)] public char Local;
    public fixed short Ammo[3];
    [NetField(Bits = 12)] public Quaternion Aim;
    public Entity Target;
    public Player Friend;
    public Text32 Name;
    public double Weight { get; set; }
}

[NetMessage] struct Note { public int Number; }
[NetInput] struct Keys { public sbyte Right; }
[NetMessage] struct Unsendable { public char Letter { get; set; } }

/// <summary>A server and a client on a 200 ms link and a virtual clock.</summary>
sealed class Match : IDisposable
{
    public static readonly Schema Schema = new Schema().Add<Place>().Add<Kit>().Add<Note>().Add<Keys>();
    public readonly Session Server, Client;
    public Entity Runner;
    int frame;

    static readonly Action<Step> Rules = world =>
    {
        foreach (var (runner, place) in world.Each<Place>(Timeline.Simulated))
            world.Set(runner, new Place { At = { X = place.At.X + (world.Input<Keys>(runner)?.Right ?? 0) * 0.1f } });
    };

    public Match(string record = null, string link = "rtt=200ms")
    {
        Server = Session.Serve(Schema, null, new Options { TickOnUpdate = true, Record = record });
        Server.SimulateLink(link);
        Server.PlayerJoined += player => Server.Set(Runner = Server.Spawn(player), new Place());
        Client = Session.Join(Schema, Server);
        Run(180);
    }

    public void Run(int frames, sbyte right = 0)
    {
        for (int end = frame + frames; frame < end; frame++)
        {
            Server.Update(frame / 60.0, Rules);
            Client.Update(frame / 60.0, new Keys { Right = right }, Rules);
        }
    }

    public void Dispose()
    {
        Client.Dispose();
        Server.Dispose();
    }
}

static class Tests
{
    public static void ARunnerMovesBeforeTheServerKnows()
    {
        using var game = new Match();
        game.Run(3, right: 1);
        Equal((0.3f, 0f), (game.Client.Get<Place>(game.Runner).Value.At.X, game.Server.Get<Place>(game.Runner).Value.At.X));
        game.Run(60);
        Equal(0.3f, game.Server.Get<Place>(game.Runner).Value.At.X);
    }

    public static unsafe void EveryKindOfFieldArrives()
    {
        using var game = new Match();
        var sent = new Kit { IsArmed = true, Stance = Stance.Crouch, Local = 'x', Aim = { Y = 1 }, Target = game.Runner, Friend = new Player(7), Name = "Zoë", Weight = 0.1 };
        sent.Ammo[2] = -5;
        game.Server.Set(game.Runner, sent);
        game.Run(30);
        Kit kit = game.Client.Get<Kit>(game.Runner).Value;
        Equal((false, true, Stance.Crouch, '\0', (short)-5, 1f), (kit.IsAlive, kit.IsArmed, kit.Stance, kit.Local, kit.Ammo[2], kit.Aim.Y));
        Equal((game.Runner, new Player(7), "Zoë", 0.1), (kit.Target, kit.Friend, kit.Name.ToString(), kit.Weight));
    }

    public static void ArraysAndNestedLoopsSeeEveryEntity()
    {
        using var server = Session.Serve(Match.Schema, null);
        Entity[] entities = Enumerable.Range(0, 100).Select(_ => server.Spawn()).ToArray();
        server.SetMany(entities, Enumerable.Range(0, 100).Select(x => new Place { At = { X = x } }).ToArray(), 100);
        float sum = 0;
        foreach (var (_, a) in server.Each<Place>(Timeline.Now))
            foreach (var (_, b) in server.Each<Place>(Timeline.Now))
                sum += a.At.X == b.At.X ? a.At.X : 0;
        Equal((4950f, 100), (sum, server.CopyTo(Timeline.Now, new Entity[3], new Place[3])));
    }

    public static void ACallEndsWithItsReplyOrAnException()
    {
        using var game = new Match();
        game.Server.On<Note>((note, sender) => { if (note.Number == 6) game.Server.Reply(sender, new Note { Number = 42 }); });
        var calls = new[] { (6, 1), (7, 1), (7, 99) }
            .Select(it => game.Client.CallAsync<Note, Note>(new Note { Number = it.Item1 }, TimeSpan.FromSeconds(it.Item2))).ToArray();
        game.Run(90);
        game.Client.Dispose();
        Equal((true, true, true), (calls[0].IsCompleted, calls[1].Exception?.InnerException is TickwireException, calls[2].IsCanceled));
        Equal(42, calls[0].Result.Number);
    }

    public static void AHostVetsWhoJoins()
    {
        using var host = Session.Host(Match.Schema, null, new Options { Authenticate = true });
        using var guest = Session.Join(Match.Schema, host, new Options { Credentials = "barley" });
        string told = "";
        host.JoinRequested += request => host.Refuse(request, $"not {request.Credentials}");
        guest.Disconnected += why => { told = why; guest.Dispose(); };
        for (int frame = 0; frame < 60 && told == ""; frame++)
        {
            host.Update(frame / 60.0);
            guest.Update(frame / 60.0);
        }
        Equal((true, ConnectionState.Connected), (told.Contains("not barley"), host.State));
    }

    public static void ARecordedMatchPlays()
    {
        string path = Path.Combine(Path.GetTempPath(), Path.GetRandomFileName());
        var game = new Match(path);
        game.Run(10, right: 1);
        game.Run(60);
        game.Dispose();
        using var replay = Session.Play(Match.Schema, path);
        replay.Seek(replay.ReplayTicks.Last);
        replay.Update(0);
        Equal(1f, replay.Get<Place>(game.Runner, Timeline.Drawn)?.At.X);
        File.Delete(path);
    }

    public static void MistakesAreExceptionsThatNameTheirCause()
    {
        using var game = new Match();
        Step kept = null;
        Throws<ArgumentException>("[NetComponent]", () => new Schema().Add<Vector>());
        Throws<ArgumentException>("Letter", () => new Schema().Add<Unsendable>());
        Throws<ArgumentException>("Vector is not in the schema", () => game.Server.Set(game.Runner, new Vector()));
        Throws<ArgumentException>("holds 31", () => _ = (Text32)new string('x', 32));
        Throws<TickwireException>("does not exist", () => game.Server.Despawn(new Entity(99)));
        Throws<TickwireException>("cannot play", () => Session.Play(Match.Schema, "absent.replay"));
        Throws<InvalidOperationException>("server", () => game.Client.Spawn());
        Throws<InvalidOperationException>("step", () => game.Server.Update(9, _ => game.Server.Spawn()));
        Throws<InvalidOperationException>("step", () => game.Server.Update(9, _ => game.Server.Dispose()));
        Throws<FormatException>("ours", () => game.Server.Update(9, step => { kept = step; throw new FormatException("ours"); }));
        Throws<ObjectDisposedException>("ended", () => kept.Spawn());
        game.Server.Dispose();
        Throws<ObjectDisposedException>("closed", () => game.Server.Spawn());
    }

    public static void ASteadyTickMakesNoGarbage()
    {
        using var game = new Match(link: "off");
        // Unity's profile lacks it, and both runtimes have it.
        var allocated = (Func<long>)typeof(GC).GetMethod("GetAllocatedBytesForCurrentThread").CreateDelegate(typeof(Func<long>));
        int notes = 0, drawn = 0;
        game.Client.On<Note>((note, _) => notes += note.Number);
        long Play()
        {
            long before = allocated();
            for (int frame = 0; frame < 600; frame++)
            {
                game.Server.Send(To.All, new Note { Number = 1 });
                game.Run(1, right: 1);
                foreach (var _ in game.Client.Each<Place>(Timeline.Drawn)) drawn++;
            }
            return allocated() - before;
        }
        Play();
        Equal((0L, 1200, true), (Play(), drawn, notes > 1190));
        long start = allocated();
        GC.KeepAlive(new byte[100_000]);
        Equal(true, allocated() > start);
    }

    static void Equal<T>(T expected, T actual)
    {
        if (!EqualityComparer<T>.Default.Equals(expected, actual)) throw new InvalidDataException($"expected {expected}, and got {actual}");
    }

    static void Throws<T>(string words, Action action) where T : Exception
    {
        string message = "no exception";
        try { action(); } catch (T exception) { message = exception.Message; }
        Equal(words, message.Contains(words) ? words : message);
    }

    static void Main()
    {
        foreach (MethodInfo test in typeof(Tests).GetMethods(BindingFlags.Public | BindingFlags.Static))
        {
            test.Invoke(null, null);
            Console.WriteLine($"ok {test.Name}");
        }
    }
}
