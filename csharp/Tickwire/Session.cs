#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Tickwire
{
    /// <summary>How a client stands with its server. A server is always connected.</summary>
    public enum ConnectionState
    {
        /// <summary>It has yet to join, or is joining again after an interruption.</summary>
        Connecting,
        /// <summary>It has joined.</summary>
        Connected,
        /// <summary>It has left for good.</summary>
        Disconnected,
    }

    /// <summary>A server, a client, a host or a replay. Use it from one thread at a time.</summary>
    public sealed unsafe partial class Session : World, IDisposable
    {
        private readonly WorldHandle handle = new WorldHandle();
        private readonly Step step;

        private Session(Schema schema, uint mode, string? address, Options? options, Session? server = null) : base(schema.Places())
        {
            using var pins = new Pins();
            tw_type[] types = schema.Describe(pins);
            tw_options described = (options ?? new Options()).Describe(pins);
            described.mode = mode;
            described.address = pins.Of(address);
            described.types = pins.Of(types);
            described.type_count = (nuint)types.Length;
            described.local_server = server == null ? null : server.Handle;
            Check(handle.Open(&described));
            GC.KeepAlive(server);
            step = new Step(Places);
        }

        private protected override tw_world* Handle => (tw_world*)handle.DangerousGetHandle();

        /// <summary>A server at an address such as <c>0.0.0.0:7777</c>. With none, only this process can join.</summary>
        public static Session Serve(Schema schema, string? address, Options? options = null) => new Session(schema, Native.TW_SERVE, address, options);

        /// <summary>The same, with a player of its own.</summary>
        public static Session Host(Schema schema, string? address, Options? options = null) => new Session(schema, Native.TW_HOST, address, options);

        /// <summary>A player, by a server's <see cref="JoinString"/>.</summary>
        public static Session Join(Schema schema, string joinString, Options? options = null) => new Session(schema, Native.TW_JOIN, joinString, options);

        /// <summary>A player of a server in this process, as for a test or a bot.</summary>
        public static Session Join(Schema schema, Session server, Options? options = null) => new Session(schema, Native.TW_JOIN, null, options, server);

        /// <summary>Plays a replay.</summary>
        public static Session Play(Schema schema, string path, Options? options = null) => new Session(schema, Native.TW_PLAY, path, options);

        /// <summary>How it stands with its server.</summary>
        public ConnectionState State => (ConnectionState)(Info.state - Native.TW_STATE_CONNECTING);
        /// <summary>This end's own player, if it has one.</summary>
        public Player Player => new Player(Info.player);
        /// <summary>To the server, or zero while it is not known.</summary>
        public TimeSpan RoundTrip => TimeSpan.FromSeconds(Info.round_trip_seconds);
        /// <summary>How often the prediction has been corrected.</summary>
        public ulong Rollbacks => Info.rollbacks;
        /// <summary>The span of a replay.</summary>
        public (ulong First, ulong Last) ReplayTicks => (Info.first_tick, Info.last_tick);
        /// <summary>What players join this server with, or empty.</summary>
        public string JoinString => Utf8.Read(Info.join_string);
        /// <summary>Where the inspector's panel is, or empty.</summary>
        public string PanelUrl => Utf8.Read(Info.panel_url);

        /// <summary>One frame: receives, runs the rules for each tick that is due, sends, and raises the events.</summary>
        /// <param name="seconds">Any clock that does not go back.</param>
        /// <param name="input">What the player is doing now.</param>
        /// <param name="rules">One tick of the game. Keep the delegate, or making it is garbage.</param>
        public void Update<T>(double seconds, T input, Action<Step>? rules) where T : unmanaged
        {
            Place<T>();
            Check(step.Update(Handle, seconds, &input, sizeof(T), rules));
            RaiseEvents();
        }

        /// <summary>The same with no input, as on a server.</summary>
        public void Update(double seconds, Action<Step>? rules = null)
        {
            Check(step.Update(Handle, seconds, null, 0, rules));
            RaiseEvents();
        }

        /// <summary>Has a client predict an entity that its player does not own, such as a ball, or stop.</summary>
        public void SetPredicted(Entity entity, bool isPredicted) => Check(Native.tw_set_predicted(Handle, entity.Id, Convert.ToByte(isPredicted)));

        /// <summary>Simulates a bad link, such as <c>rtt=150ms,loss=5%</c>, <c>4g</c> or <c>off</c>.</summary>
        public void SimulateLink(string spec)
        {
            fixed (byte* text = Utf8.Write(spec)) Check(Native.tw_simulate_link(Handle, text));
        }

        /// <summary>Moves a replay to a tick.</summary>
        public void Seek(ulong tick) => Check(Native.tw_seek(Handle, tick));

        /// <summary>Sets a replay's speed: 1 is as it was played, 0 pauses, and less plays backwards.</summary>
        public void SetSpeed(double speed) => Check(Native.tw_set_speed(Handle, speed));

        /// <summary>Leaves or ends the match, within half a second. It throws if the recording is not whole.</summary>
        public void Dispose()
        {
            if (handle.IsClosed) return;
            if (Step.IsRunning) throw new InvalidOperationException("a step cannot dispose of a session");
            handle.Dispose();
            CancelCalls();
            Check(handle.ClosedWith);
        }

        private sealed class WorldHandle : SafeHandle
        {
            public WorldHandle() : base(IntPtr.Zero, true) { }

            public int ClosedWith { get; private set; }

            public override bool IsInvalid => handle == IntPtr.Zero;

            public int Open(tw_options* options)
            {
                tw_world* world;
                int status = Native.tw_open(options, &world);
                SetHandle((IntPtr)world);
                return status;
            }

            protected override bool ReleaseHandle() => (ClosedWith = Native.tw_close((tw_world*)handle)) >= 0;
        }
    }
}
