#nullable enable

namespace Tickwire
{
    /// <summary>Whom a message is for.</summary>
    public readonly struct To
    {
        internal readonly uint Kind;
        internal readonly ulong Whom;

        private To(uint kind, ulong whom) => (Kind, Whom) = (kind, whom);

        /// <summary>The server, from a player.</summary>
        public static To Server => new To(Native.TW_TO_SERVER, 0);
        /// <summary>Every player.</summary>
        public static To All => AllExcept(default);
        /// <summary>Every player but one.</summary>
        public static To AllExcept(Player player) => new To(Native.TW_TO_ALL, player.Id);
        /// <summary>One player.</summary>
        public static To Player(Player player) => new To(Native.TW_TO_PLAYER, player.Id);
        /// <summary>Every player in a team.</summary>
        public static To Team(uint team) => new To(Native.TW_TO_TEAM, team);
        /// <summary>Every player in a room.</summary>
        public static To Room(uint room) => new To(Native.TW_TO_ROOM, room);
    }

    /// <summary>Where a message came from.</summary>
    public readonly struct Sender
    {
        internal readonly ulong Request;

        internal Sender(in tw_event came) => (Player, Entity, Request) = (new Player(came.player), new Entity(came.entity), came.request);

        /// <summary>Who sent it, or none for the server.</summary>
        public Player Player { get; }
        /// <summary>The entity that it was sent on, if any.</summary>
        public Entity Entity { get; }
        /// <summary>Whether it is a call, which waits for <see cref="Session.Reply"/>.</summary>
        public bool AwaitsReply => Request != 0;
    }

    /// <summary>Someone who waits for <see cref="Session.Accept"/> or <see cref="Session.Refuse"/>.</summary>
    public sealed class JoinRequest
    {
        internal readonly ulong Request;

        internal JoinRequest(ulong request, string credentials) => (Request, Credentials) = (request, credentials);

        /// <summary>What they gave as <see cref="Options.Credentials"/>.</summary>
        public string Credentials { get; }
    }
}
