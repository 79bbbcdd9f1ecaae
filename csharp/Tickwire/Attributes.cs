#nullable enable
using System;

namespace Tickwire
{
    /// <summary>Who is sent a component, of the players who see its entity.</summary>
    public enum Access
    {
        /// <summary>All of them.</summary>
        Everyone,
        /// <summary>The entity's owner and their team.</summary>
        Team,
        /// <summary>The entity's owner.</summary>
        Owner,
        /// <summary>None, as for a hitbox that is only rewound.</summary>
        Server,
    }

    /// <summary>Marks a struct that can go in a <see cref="Schema"/>.</summary>
    [AttributeUsage(AttributeTargets.Struct)]
    public abstract class NetTypeAttribute : Attribute
    {
        /// <summary>What both ends match it by. The default is the struct's own name.</summary>
        public string? Name { get; set; }

        internal abstract uint Role { get; }
    }

    /// <summary>State of an entity.</summary>
    [AttributeUsage(AttributeTargets.Struct)]
    public sealed class NetComponentAttribute : NetTypeAttribute
    {
        /// <summary>Who is sent it.</summary>
        public Access Access { get; set; }

        internal override uint Role => Native.TW_COMPONENT + (uint)Access;
    }

    /// <summary>A message, or the request or reply of a call.</summary>
    [AttributeUsage(AttributeTargets.Struct)]
    public sealed class NetMessageAttribute : NetTypeAttribute
    {
        /// <summary>A client may send it on any entity that it sees, and not only on its own.</summary>
        public bool Open { get; set; }

        internal override uint Role => Open ? Native.TW_OPEN_MESSAGE : Native.TW_MESSAGE;
    }

    /// <summary>What a player does in one tick. A game has at most one, whose default means "nothing".</summary>
    [AttributeUsage(AttributeTargets.Struct)]
    public sealed class NetInputAttribute : NetTypeAttribute
    {
        internal override uint Role => Native.TW_INPUT;
    }

    /// <summary>How a field is sent. On a nested struct such as a vector, it stands for each of its fields.</summary>
    [AttributeUsage(AttributeTargets.Field)]
    public sealed class NetFieldAttribute : Attribute
    {
        /// <summary>What both ends match it by. The default is the field's name in snake_case.</summary>
        public string? Name { get; set; }
        /// <summary>A float's precision: it arrives within half of this. Without one, it is exact and dear.</summary>
        public double Step { get; set; }
        /// <summary>The lowest value of a number, if this and <see cref="Max"/> differ.</summary>
        public double Min { get; set; }
        /// <summary>The highest value.</summary>
        public double Max { get; set; }
        /// <summary>It is an angle, which wraps from <see cref="Max"/> to <see cref="Min"/>.</summary>
        public bool Wrap { get; set; }
        /// <summary>The size of each of a rotation's three parts, of an integer, or of a float with a range.</summary>
        public uint Bits { get; set; }
        /// <summary>A larger change of a float is a teleport, and is not drawn as a slide.</summary>
        public double Snap { get; set; }
        /// <summary>Nothing is sent while a client's extrapolation stays this close.</summary>
        public double Tolerance { get; set; }
        /// <summary>It says where the entity is, for views. A component may have three such floats.</summary>
        public bool Position { get; set; }
        /// <summary>In an input, it happens once, as a jump does, and is neither lost nor repeated.</summary>
        public bool Press { get; set; }
        /// <summary>In an input, it is not relayed to other players.</summary>
        public bool Private { get; set; }
        /// <summary>It is not sent.</summary>
        public bool Skip { get; set; }
    }
}
