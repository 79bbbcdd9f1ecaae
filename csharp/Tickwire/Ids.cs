#nullable enable
using System;

namespace Tickwire
{
    /// <summary>An entity, which is named the same on every end. The default is none.</summary>
    public readonly struct Entity : IEquatable<Entity>
    {
        internal readonly ulong Bits;

        /// <summary>The one with this <see cref="Id"/>.</summary>
        public Entity(ulong id) => Bits = id;

        /// <summary>The match itself, for a component such as the score.</summary>
        public static Entity Match => new Entity(Native.TW_MATCH);

        /// <summary>Its number, or 0 for none.</summary>
        public ulong Id => Bits;

        /// <inheritdoc/>
        public bool Equals(Entity other) => Bits == other.Bits;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Entity other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Bits.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => $"{(uint)Bits}v{Bits >> 32}";
        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(Entity a, Entity b) => a.Equals(b);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Entity a, Entity b) => !a.Equals(b);
    }

    /// <summary>A player of one server. The default is none.</summary>
    public readonly struct Player : IEquatable<Player>
    {
        internal readonly ulong Bits;

        /// <summary>The one with this <see cref="Id"/>.</summary>
        public Player(ulong id) => Bits = id;

        /// <summary>Its number, or 0 for none.</summary>
        public ulong Id => Bits;

        /// <inheritdoc/>
        public bool Equals(Player other) => Bits == other.Bits;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Player other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Bits.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => $"player {Bits}";
        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(Player a, Player b) => a.Equals(b);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Player a, Player b) => !a.Equals(b);
    }
}
