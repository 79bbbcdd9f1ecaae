#nullable enable
using System;

namespace Tickwire
{
    /// <summary>Which of a client's times to read at. On a server alone, each is the present.</summary>
    public enum Timeline
    {
        /// <summary>The server's present. On a client, the prediction, or else the newest that has come.</summary>
        Now,
        /// <summary>The same, of only the entities that this end's step moves.</summary>
        Simulated,
        /// <summary>What this frame should show: the player's own entities predicted, and the others interpolated.</summary>
        Drawn,
    }

    /// <summary>Every entity that has a component, for <c>foreach</c>. It makes no garbage.</summary>
    public readonly struct Query<T> where T : unmanaged
    {
        private readonly World world;
        private readonly Timeline timeline;

        internal Query(World world, Timeline timeline) => (this.world, this.timeline) = (world, timeline);

        /// <summary>Copies the entities out in one call, so the loop may change the world.</summary>
        public Enumerator GetEnumerator()
        {
            Rows rows = Rows.Spare ?? new Rows();
            Rows.Spare = rows.NextSpare;
            int count;
            while ((count = world.CopyTo(timeline, rows.Entities, rows.Values)) > rows.Entities.Length)
            {
                (rows.Entities, rows.Values) = (new Entity[2 * count], new T[2 * count]);
            }
            return new Enumerator(rows, count);
        }

        /// <summary>Kept for the next loop. A loop inside another takes a second.</summary>
        internal sealed class Rows
        {
            [ThreadStatic] public static Rows? Spare;
            public Rows? NextSpare;
            public Entity[] Entities = Array.Empty<Entity>();
            public T[] Values = Array.Empty<T>();
        }

        /// <summary>What <c>foreach</c> uses.</summary>
        public struct Enumerator : IDisposable
        {
            private readonly int count;
            private Rows? rows;
            private int index;

            internal Enumerator(Rows rows, int count) => (this.rows, this.count, index) = (rows, count, -1);

            /// <summary>An entity and its component.</summary>
            public (Entity Entity, T Value) Current => (rows!.Entities[index], rows.Values[index]);

            /// <summary>Whether there is another.</summary>
            public bool MoveNext() => ++index < count;

            /// <inheritdoc/>
            public void Dispose()
            {
                if (rows != null) (rows.NextSpare, Rows.Spare, rows) = (Rows.Spare, rows, null);
            }
        }
    }
}
