#nullable enable

namespace Tickwire
{
    /// <summary>What a session is opened with. What its kind has no use for is ignored.</summary>
    public sealed class Options
    {
        /// <summary>Ticks a second.</summary>
        public double TickRate { get; set; } = 60;
        /// <summary>Each update is one tick of the server, for a game that calls it from a fixed loop.</summary>
        public bool TickOnUpdate { get; set; }
        /// <summary>How seldom the world is sent.</summary>
        public uint TicksPerSnapshot { get; set; } = 1;
        /// <summary>The server's seats, or 0 for the default.</summary>
        public uint MaxPlayers { get; set; }
        /// <summary>A relay string, to host from behind a home router.</summary>
        public string? Relay { get; set; }
        /// <summary>The file of the server's identity, which keeps its join string the same.</summary>
        public string? Identity { get; set; }
        /// <summary>If a server has one, its clients must have the same.</summary>
        public string? BuildId { get; set; }
        /// <summary>Each join raises <see cref="Session.JoinRequested"/>, and waits for an answer.</summary>
        public bool Authenticate { get; set; }
        /// <summary>What a client gives a server that authenticates.</summary>
        public string? Credentials { get; set; }
        /// <summary>The server sends players each other's inputs, so that they can predict each other.</summary>
        public bool RelayInputs { get; set; }
        /// <summary>A client also predicts what is this near to its own entities.</summary>
        public double PredictRadius { get; set; }
        /// <summary>The file to record a replay into.</summary>
        public string? Record { get; set; }
        /// <summary>Where to serve the inspector's panel, such as <c>127.0.0.1:7700</c>.</summary>
        public string? Inspect { get; set; }

        internal unsafe tw_options Describe(Pins pins) => new tw_options
        {
            size = (nuint)sizeof(tw_options),
            flags = (TickOnUpdate ? Native.TW_TICK_ON_UPDATE : 0) | (Authenticate ? Native.TW_AUTHENTICATE : 0)
                | (RelayInputs ? Native.TW_RELAY_INPUTS : 0),
            tick_rate = TickRate,
            ticks_per_snapshot = TicksPerSnapshot,
            max_players = MaxPlayers,
            predict_radius = PredictRadius,
            relay = pins.Of(Relay),
            identity = pins.Of(Identity),
            build_id = pins.Of(BuildId),
            credentials = pins.Of(Credentials),
            record = pins.Of(Record),
            inspect = pins.Of(Inspect),
        };
    }
}
