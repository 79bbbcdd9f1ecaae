#nullable enable
using System;
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>Who is sent an entity, besides its owner.</summary>
    public enum Visibility
    {
        /// <summary>Every player.</summary>
        Everyone,
        /// <summary>Players whose view holds the entity's position.</summary>
        Nearby,
        /// <summary>Nobody else.</summary>
        Owner,
    }

    /// <summary>
    /// A match's entities, as a <see cref="Session"/> or a <see cref="Step"/> has them. What only a server
    /// decides does nothing in a client's step, and throws on a client outside it.
    /// </summary>
    public abstract unsafe class World
    {
        private protected readonly Dictionary<Type, uint> Places;

        private protected World(Dictionary<Type, uint> places) => Places = places;

        private protected abstract tw_world* Handle { get; }

        /// <summary>The tick that is being stepped, or that this end has reached.</summary>
        public ulong Tick => Info.tick;
        /// <summary>The game time that a tick covers.</summary>
        public float DeltaSeconds => Info.delta_seconds;
        /// <summary>Whether this end has the last word.</summary>
        public bool IsServer => Info.is_server != 0;

        private protected tw_info Info
        {
            get
            {
                var info = new tw_info { size = (nuint)sizeof(tw_info) };
                Check(Native.tw_get_info(Handle, &info));
                return info;
            }
        }

        /// <summary>It also keeps the handle from being finalized during the call.</summary>
        private protected bool Check(int status)
        {
            GC.KeepAlive(this);
            return TickwireException.Check(status);
        }

        private protected uint Place<T>() =>
            Places.TryGetValue(typeof(T), out uint place) ? place : throw new ArgumentException($"{typeof(T).Name} is not in the schema");

        /// <summary>
        /// Makes an entity. With a source it is seen by whoever sees that, as a bullet should be. A client can
        /// spawn only in its step, and the entity has a provisional id until <see cref="Session.SpawnMatched"/>.
        /// </summary>
        public Entity Spawn(Player owner = default, Entity source = default)
        {
            ulong entity;
            Check(Native.tw_spawn(Handle, owner.Id, source.Id, &entity));
            return new Entity(entity);
        }

        /// <summary>Removes an entity with its descendants.</summary>
        public void Despawn(Entity entity) => Check(Native.tw_despawn(Handle, entity.Id));

        /// <summary>Inserts or changes a component. Setting what is already there costs no bandwidth.</summary>
        public void Set<T>(Entity entity, T value) where T : unmanaged =>
            Check(Native.tw_set(Handle, Place<T>(), entity.Id, &value, (nuint)sizeof(T)));

        /// <summary>The same for the first <paramref name="count"/> of two arrays, in one call.</summary>
        public void SetMany<T>(Entity[] entities, T[] values, int count) where T : unmanaged
        {
            if (count < 0 || count > Math.Min(entities.Length, values.Length)) throw new ArgumentOutOfRangeException(nameof(count));
            fixed (Entity* ids = entities)
            fixed (T* first = values)
            {
                Check(Native.tw_set_many(Handle, Place<T>(), (ulong*)ids, first, (nuint)sizeof(T), (nuint)count));
            }
        }

        /// <summary>Takes a component away.</summary>
        public void Remove<T>(Entity entity) where T : unmanaged => Check(Native.tw_remove(Handle, Place<T>(), entity.Id));

        /// <summary>An entity's component, or null if it lacks one or does not exist.</summary>
        public T? Get<T>(Entity entity, Timeline timeline = Timeline.Now) where T : unmanaged
        {
            T value = default;
            return Check(Native.tw_get(Handle, Native.TW_NOW + (uint)timeline, Place<T>(), entity.Id, &value, (nuint)sizeof(T))) ? value : (T?)null;
        }

        /// <summary>A component as a player saw it when they made this tick's input. Judge their shots by it.</summary>
        public T? SeenBy<T>(Player player, Entity entity) where T : unmanaged
        {
            T value = default;
            return Check(Native.tw_seen_by(Handle, player.Id, Place<T>(), entity.Id, &value, (nuint)sizeof(T))) ? value : (T?)null;
        }

        /// <summary>Every entity that has a component, with it.</summary>
        public Query<T> Each<T>(Timeline timeline) where T : unmanaged => new Query<T>(this, timeline);

        /// <summary>The same into two arrays, as far as they reach. It gives how many entities there are.</summary>
        public int CopyTo<T>(Timeline timeline, Entity[] entities, T[] values) where T : unmanaged
        {
            nuint count = 0, room = (nuint)Math.Min(entities.Length, values.Length);
            fixed (Entity* ids = entities)
            fixed (T* first = values)
            {
                int status = Native.tw_list(Handle, Native.TW_NOW + (uint)timeline, Place<T>(), (ulong*)ids, first, (nuint)sizeof(T), room, &count);
                if (count <= room) Check(status);
            }
            return (int)count;
        }

        /// <summary>Whose an entity is, if anyone's.</summary>
        public Player Owner(Entity entity)
        {
            ulong owner;
            Check(Native.tw_owner(Handle, entity.Id, &owner));
            return new Player(owner);
        }

        /// <summary>Gives an entity to a player, who drives it, predicts it and always sees it, or to none.</summary>
        public void SetOwner(Entity entity, Player owner) => Check(Native.tw_set_owner(Handle, entity.Id, owner.Id));

        /// <summary>The entity that this one is a child of, if any.</summary>
        public Entity Parent(Entity entity)
        {
            ulong parent;
            Check(Native.tw_parent(Handle, entity.Id, &parent));
            return new Entity(parent);
        }

        /// <summary>A child is seen, drawn and despawned with its parent. Nothing is moved.</summary>
        public void SetParent(Entity entity, Entity parent) => Check(Native.tw_set_parent(Handle, entity.Id, parent.Id));

        /// <summary>Says who is sent an entity. Unless they are 0, the team sees it too, and only those in the room do.</summary>
        public void SetVisibility(Entity entity, Visibility visibility, uint team = 0, uint room = 0) =>
            Check(Native.tw_set_visibility(Handle, entity.Id, Native.TW_EVERYONE + (uint)visibility, team, room));

        /// <summary>Gives a player a view that follows an entity, or none.</summary>
        public void SetView(Player player, Entity around, float radius) => Check(Native.tw_set_view(Handle, player.Id, around.Id, radius));

        /// <summary>Puts a player and what they own in a team, or with 0 in none.</summary>
        public void SetTeam(Player player, uint team) => Check(Native.tw_set_team(Handle, player.Id, team));

        /// <summary>Puts a player in a room, or takes them out. A player can be in several.</summary>
        public void SetRoom(Player player, uint room, bool isIn) => Check(Native.tw_set_room(Handle, player.Id, room, Convert.ToByte(isIn)));

        /// <summary>Shows one entity to one player whatever its visibility, or stops.</summary>
        public void Reveal(Player player, Entity entity, bool isShown) => Check(Native.tw_reveal(Handle, player.Id, entity.Id, Convert.ToByte(isShown)));

        /// <summary>Sends a message. One that is on an entity reaches only those who see that.</summary>
        public void Send<T>(To to, T message, Entity on = default, bool reliable = true) where T : unmanaged => Check(Native.tw_send(
            Handle, to.Kind, to.Whom, on.Id, reliable ? Native.TW_RELIABLE : Native.TW_UNRELIABLE, Place<T>(), &message, (nuint)sizeof(T)));

        /// <summary>Ends a player's match, and tells them why.</summary>
        public void Kick(Player player, string why)
        {
            fixed (byte* text = Utf8.Write(why)) Check(Native.tw_kick(Handle, player.Id, text));
        }
    }
}
