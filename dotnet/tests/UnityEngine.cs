// What TickbackBehaviour.cs needs of Unity, which cannot be run in the tests.

namespace UnityEngine
{
    public class MonoBehaviour { }

    public static class Application
    {
        public static bool runInBackground { get; set; }
    }
}
