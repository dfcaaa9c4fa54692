package benchmarks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// benchmark is a data set that has a name, and a home to download it from.
type benchmark struct {
	name  string
	home  string
	files []remoteFile
}

// remoteFile has a size of 0 and no checksum where none is published.
type remoteFile struct {
	name   string
	size   int64
	sha256 string
}

const (
	planetoidHome = "https://github.com/kimiyoung/planetoid/raw/master/data"
	ogbHome       = "https://snap.stanford.edu/ogb/data/nodeproppred"
)

var benchmarks = []benchmark{
	{"cora", planetoidHome, []remoteFile{
		{"ind.cora.allx", 257305, "9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543"},
		{"ind.cora.ally", 47959, "2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71"},
		{"ind.cora.graph", 59847, "58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d"},
		{"ind.cora.test.index", 5000, "297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875"},
		{"ind.cora.tx", 148025, "b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a"},
		{"ind.cora.ty", 28135, "41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad"},
		{"ind.cora.y", 4054, "94465c14eb53e04ca262198dcbb2521ee8af60fb3f3d546cd6ca24a511b0e7d1"},
	}},
	{"citeseer", planetoidHome, []remoteFile{
		{"ind.citeseer.allx", 595021, "2ac30345d95c9ec933a817ee0bdd6a5f077f8c184a20e696910192d534414668"},
		{"ind.citeseer.ally", 55623, "f704b2d986dde6c2669934de1f3ae5696a6cf9455c0f6b2646a2d135ea0a1c95"},
		{"ind.citeseer.graph", 61987, "d79a4ef9d3e7169aee8946145f6b7306e35bc79bffad26346cfb94e10e9912a7"},
		{"ind.citeseer.test.index", 5000, "2af990671580b6b2df5d158d1038f8292e30c9cd821b5453f399659b25b723d4"},
		{"ind.citeseer.tx", 260321, "539a8906a2da97628d212f2fdd668c109a8b3f0d36574b59e5d3fd5b5303da21"},
		{"ind.citeseer.ty", 24135, "55e5bd1ba1e733a04598753ad1a8d57957f4b8f89e74519f41f4f4938767e4ce"},
		{"ind.citeseer.y", 3014, "8ba87e515d8e3ee3cf52f6d2c5b86aa73f11ecad825a808455209ec26cd54924"},
	}},
	{"pubmed", planetoidHome, []remoteFile{
		{name: "ind.pubmed.allx", sha256: "508e538e2abdccdd54c4d3e9f49d638b4af7107d85845f66ddea5a5152658b7e"},
		{name: "ind.pubmed.ally"}, {name: "ind.pubmed.graph"}, {name: "ind.pubmed.test.index"},
		{name: "ind.pubmed.tx"}, {name: "ind.pubmed.ty"}, {name: "ind.pubmed.y"},
	}},
	{"arxiv", ogbHome, []remoteFile{{"arxiv.zip", 83_058_288, "49f85c801589ecdcc52cfaca99693aaea7b8af16a9ac3f41dd85a5f3193fe276"}}},
	{"products", ogbHome, []remoteFile{
		{"products.zip", 1_480_993_786, "5ea0a112edaec2141c0a2a612dd4aed58df97ff3e1ab1a0ca8238f43cbbb50a8"},
	}},
}

// findBenchmark takes a name in any letter case, with or without OGB's prefix.
func findBenchmark(name string) (benchmark, bool) {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), "ogbn-"), "ogbn_")
	for _, b := range benchmarks {
		if b.name == name {
			return b, true
		}
	}
	return benchmark{}, false
}

// locate returns the path of the benchmark under folder, where Kerf, PyG or OGB would have put it.
func (b benchmark) locate(folder string) (string, bool) {
	places := []string{folder}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		other, ok := findBenchmark(entry.Name())
		place := filepath.Join(folder, entry.Name())
		if ok && other.name == b.name {
			if _, unpacked := findOGB(os.DirFS(place), place); unpacked {
				return place, true
			}
			places = append(places, place, filepath.Join(place, "raw"))
		} else if strings.EqualFold(entry.Name(), "planetoid") {
			places = append(places, place)
		}
	}
	for _, place := range places {
		if !slices.ContainsFunc(b.files, func(file remoteFile) bool { return !exists(filepath.Join(place, file.name)) }) {
			return filepath.Join(place, b.files[0].name), true
		}
	}
	return "", false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
