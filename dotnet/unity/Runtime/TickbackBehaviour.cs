#nullable enable

using UnityEngine;

namespace Tickback
{
    /// <summary>Updates a match on each display frame, and ends it with its object. Draw in <c>LateUpdate</c>.</summary>
    public abstract class TickbackBehaviour<TInput> : MonoBehaviour where TInput : unmanaged
    {
        /// <summary>The match that is being played, if there is one.</summary>
        public Match<TInput>? Current { get; private set; }

        /// <summary>Takes a match over, such as one from <see cref="Match.Host{TInput}"/> or a room, and returns it.</summary>
        public Match<TInput> Play(Match<TInput> match)
        {
            Stop();
            // Without its window in front, a player would stall all the others.
            Application.runInBackground = true;
            return Current = match;
        }

        /// <summary>Says goodbye, and ends the match.</summary>
        public void Stop()
        {
            Current?.Dispose();
            Current = null;
        }

        /// <summary>What the player is pressing.</summary>
        protected abstract TInput ReadInput();

        /// <summary>It keeps its own time, so <c>Time.timeScale</c> does not touch it.</summary>
        protected virtual void Update()
        {
            try
            {
                Current?.Update(Clock.Now, ReadInput());
            }
            finally
            {
                // Unity logs an exception and goes on, and the others would wait for a timeout.
                if (Current is { IsFaulted: true })
                {
                    Stop();
                }
            }
        }

        /// <summary>Unity also calls this before it reloads scripts, after which no callback would be there.</summary>
        protected virtual void OnDisable() => Stop();
    }
}
