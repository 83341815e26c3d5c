package jvm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

type extentCase struct {
	name string
	// code has the lines that the class file names, and want has those of the source.
	code, want [2]int
}

func checkExtents(t *testing.T, file, source string, cases []extentCase) {
	t.Helper()
	extents := readExtents(file, strings.Split(source, "\n"))
	for _, c := range cases {
		first, last := extents(&trace.Function{Name: c.name, Location: trace.Location{File: file, Line: c.code[0]}}, c.code[1])
		assert.Equal(t, c.want, [2]int{first, last}, c.name)
	}
}

func TestAJavaMethodsSourceRunsFromItsAnnotationsToItsBrace(t *testing.T) {
	checkExtents(t, "Shop.java", `class Shop {
  int early = 1;
  /** Calls pay() { and more. */
  @Transactional(noRollbackFor = {A.class, B.class},
      label = "a;}")
  @Override
  public List<String>
  pay(int cents) throws IOException {
    run(() -> pay(1));
    return List.of('}',
        "b");
  }
  @Inject Shop(int a) {
  }
  void pay() { new Thread() {
    @Override
    public void run() {
      pay();
    } }; }
  record Line(int n) {
    int twice() { return 2 * n; }
  }
}
class Late {
  Late() {
  }
  void other() {}
  int late = 2;
}
`, []extentCase{
		{"a.Shop.pay", [2]int{9, 10}, [2]int{4, 12}},
		{"a.Shop.lambda$pay$0", [2]int{9, 9}, [2]int{9, 9}},
		{"a.Shop.<init>", [2]int{2, 14}, [2]int{2, 14}},
		{"a.Shop.pay", [2]int{15, 19}, [2]int{15, 19}},
		{"a.Shop$1.run", [2]int{18, 19}, [2]int{16, 19}},
		{"a.Shop$1.<init>", [2]int{15, 15}, [2]int{15, 15}},
		{"a.Shop$Line.<init>", [2]int{20, 20}, [2]int{20, 20}},
		{"a.Late.<init>", [2]int{25, 28}, [2]int{25, 26}},
		{"a.Shop.gone", [2]int{90, 91}, [2]int{90, 91}},
	})
}

func TestAKotlinFunctionsSourceEndsBeforeTheNextFunction(t *testing.T) {
	checkExtents(t, "Shop.kt", `class Shop {
    @Inject lateinit var store: Store
    @Cacheable("totals",
        key = "#id")
    @Timed
    internal fun total(
        id: Int,
    ): Int {
        return store.lines(id).map { it.cents }.sum()
    }

    fun <T> List<T>.names() =
        map { "$it" }
            .sorted()
    @Test
    fun `+"`it's re-run`"+`() {
        later {
            val all = names()
            all.forEach { println(it) }
        }
    }
    val sizes = names().map { it.length }
    fun last() = 1
}
`, []extentCase{
		{"Shop.total$main", [2]int{9, 29}, [2]int{3, 10}},
		{"Shop.names", [2]int{13, 33}, [2]int{12, 14}},
		{"Shop.it's re-run", [2]int{17, 21}, [2]int{15, 21}},
		{"Shop.it_s_re_run$lambda$1", [2]int{18, 35}, [2]int{18, 19}},
		{"Shop.<init>", [2]int{22, 38}, [2]int{22, 22}},
		{"Shop.last", [2]int{23, 23}, [2]int{23, 23}},
	})
}
