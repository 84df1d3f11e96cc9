// Turns the labels that GPU Feature Discovery puts on Kubernetes nodes into machines, and sets of those labels back
// into a node affinity. data/kubernetes.toml names the labels.
//
// A node's entry also lists its images and conditions, so a large cluster's list takes hundreds of megabytes. It is
// read as a stream, and only the names, the labels that we know and the GPU resources are kept.
#include "snapshot/kubernetes_nodes.h"

#include "catalog/gpu_names.h"
#include "catalog/row.h"
#include "collect/machine.h"
#include "util/error.h"
#include "util/format.h"
#include "util/json_stream.h"

namespace gpuvet {
namespace {

struct LabelNames {
  std::string product;
  std::string shared_suffix;
  std::string invalid_suffix;
  std::string count;
  Strings capability;
  std::vector<Strings> driver;
  std::vector<Strings> cuda;
  std::string processor;
  Document processors;
  Strings signs;
  std::string resource_prefix;
  Strings maker_labels;
  Strings all;
};

const LabelNames& label_names() {
  static const LabelNames known = [] {
    LabelNames names;
    read_data_file(built_in_files("kubernetes.toml").front(), [&](Row& file) {
      names.product = file.text("product");
      names.shared_suffix = file.text("shared_suffix");
      names.invalid_suffix = file.text("invalid_suffix");
      names.count = file.text("count");
      names.capability = file.texts("capability");
      file.each("driver", [&](Row& row) { names.driver.push_back(row.texts("labels")); });
      file.each("cuda", [&](Row& row) { names.cuda.push_back(row.texts("labels")); });
      names.processor = file.text("processor");
      names.processors = file.value("processors");
      names.signs = file.texts("signs");
      names.resource_prefix = file.text("resource_prefix");
      names.maker_labels = file.texts("maker_labels");
    });
    names.all = {names.product, names.count, names.processor};
    append(names.all, names.capability);
    append(names.all, names.maker_labels);
    for (const Strings& spelling : names.driver) append(names.all, spelling);
    for (const Strings& spelling : names.cuda) append(names.all, spelling);
    return names;
  }();
  return known;
}

// The list of one named node is that node alone, without `items`.
bool is_worth_keeping(const Strings& keys) {
  const std::string& key = keys.back();
  switch (keys.size() - (keys.front() == "items" ? 1 : 0)) {
    case 0:
      return true;
    case 1:
      return key == "kind" || key == "metadata" || key == "spec" || key == "status";
    case 2:
      return key == "name" || key == "labels" || key == "taints" || key == "capacity" || key == "allocatable";
    default:
      if (keys[keys.size() - 2] == "allocatable") return key.starts_with(label_names().resource_prefix);
      return key == "key" || contains(label_names().all, key) || matches_any(label_names().signs, key);
  }
}

bool shows_a_gpu(const Document& table) {
  return any(table.keys(), [&](const std::string& key) {
    return matches_any(label_names().signs, key) && table[key].text() != "false" && table[key].text() != "0";
  });
}

bool has_sign_of_gpu(const Document& node) {
  const LabelNames& names = label_names();
  const Document& labels = node["metadata"]["labels"];
  return shows_a_gpu(labels) || shows_a_gpu(node["status"]["capacity"]) ||
         any(names.maker_labels, [&](const std::string& key) { return labels[key].text().starts_with("nvidia"); }) ||
         any(node["spec"]["taints"].items(),
             [&](const Document& taint) { return matches_any(names.signs, taint["key"].text()); });
}

// The kubelet keeps a resource at 0 when its plug-in has stopped or found every GPU unhealthy. That may pass, and GPUs
// may be handed out by DRA instead, so such a node is not called broken. One that never had the resource says nothing.
void require_offered_gpu(const Document& allocatable) {
  const Strings resources = allocatable.keys();
  if (!resources.empty() && !any(resources, [&](const std::string& name) { return allocatable[name].text() != "0"; }))
    throw Error(
        formatted("it offers no GPU: its allocatable {} is 0. See the log of its device plug-in", resources.front()));
}

/// Reads one node's labels, and remembers those that a node affinity has to ask for. Throws Error with what is amiss.
class NodeReader {
 public:
  NodeReader(const Document& labels, const Catalog& catalog) : labels_(&labels), catalog_(&catalog) {}

  Node read(std::string name) {
    const LabelNames& names = label_names();
    const std::vector<Gpu> gpus = read_gpus();
    Machine machine;
    machine.driver.kernel = first_version(names.driver, true);
    if (!machine.driver.kernel) throw Error("no label of GPU Feature Discovery gives its driver");
    machine.driver.cuda = first_version(names.cuda, false);
    Node node = {std::move(name), assume(machine, gpus, std::nullopt)};
    if (const std::string processor = select(names.processor); !processor.empty())
      node.cpu = value_in<Cpu>(cpu_names, names.processors[processor].text()).value_or(Cpu::other);
    node.selector = selector_;
    return node;
  }

 private:
  static Origin origin() { return Origin::stated("the node's labels"); }

  // The API server allows no other values, but a saved list may have been edited.
  [[nodiscard]] std::string value(const std::string& label) const {
    static const Pattern allowed(R"(^([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?$)");
    const std::string& text = (*labels_)[label].text();
    if (!allowed.occurs_in(text))
      throw Error(formatted("its label {} has a value that Kubernetes does not allow", label));
    return text;
  }

  std::string select(const std::string& label) {
    std::string text = value(label);
    if ((*labels_)[label]) selector_[label] = text;
    return text;
  }

  std::string dotted(const Strings& labels, bool selects) {
    Strings parts;
    for (const std::string& label : labels) parts.push_back(selects ? select(label) : value(label));
    while (!parts.empty() && parts.back().empty()) parts.pop_back();
    return join(parts, ".");
  }

  std::optional<Fact> first_version(const std::vector<Strings>& spellings, bool selects) {
    for (const Strings& labels : spellings) {
      const std::string text = dotted(labels, selects);
      if (text.empty()) continue;
      const std::optional<Version> version = Version::parse(text);
      if (!version) throw Error(formatted("its label {} gives '{}', which is no version", labels.front(), text));
      return Fact{*version, origin()};
    }
    return std::nullopt;
  }

  std::vector<Gpu> read_gpus() {
    constexpr std::int64_t most_gpus = 1024;
    const LabelNames& names = label_names();
    std::string product = select(names.product);
    if (product.empty()) throw Error("it has a GPU, but no label of GPU Feature Discovery says which");
    if (product.ends_with(names.invalid_suffix))
      throw Error("its MIG instances do not suit the strategy `single`, so it offers no GPU");
    if (product.ends_with(names.shared_suffix)) product.resize(product.size() - names.shared_suffix.size());
    const std::int64_t count = parse_integer(value(names.count)).value_or(0);
    if (count < 1 || count > most_gpus) throw Error(formatted("its label {} gives no number of GPUs", names.count));

    Gpu gpu = {.name = replaced(product, "-", " "), .origin = origin(), .driver_works = true};
    gpu.capability = Capability::parse(dotted(names.capability, false));
    const std::vector<GpuMatch> matches = find_gpus(*catalog_, gpu.name);
    if (!gpu.capability && matches.size() == 1) gpu.capability = matches.front().model->capability;
    if (!gpu.capability) throw Error(formatted("no label gives the compute capability of its {}", gpu.name));
    if (!matches.empty()) gpu.kind = matches.front().model->kind;
    if (mentions(gpu.name, "GeForce")) gpu.kind = GpuKind::geforce;
    std::vector<Gpu> gpus(static_cast<std::size_t>(count), gpu);
    return gpus;
  }

  const Document* labels_;
  const Catalog* catalog_;
  Labels selector_;
};

void add_kubernetes_node(const Document& item, const Catalog& catalog, KubernetesNodes& found) {
  const std::string& name = item["metadata"]["name"].text();
  const Document& labels = item["metadata"]["labels"];
  if (!has_sign_of_gpu(item)) return found.without_gpus.push_back(name);
  try {
    Node node = NodeReader(labels, catalog).read(name);
    require_offered_gpu(item["status"]["allocatable"]);
    found.nodes.push_back(std::move(node));
  } catch (const Error& error) {
    found.not_described.push_back({name, error.what()});
  }
}

}  // namespace

bool starts_like_a_node_list(std::string_view start) {
  static const Pattern first_key(R"x(^\s*\{\s*"(apiVersion|kind|items)"\s*:)x");
  return first_key.occurs_in(start);
}

KubernetesNodes read_node_list(const std::function<std::string()>& next_piece, const std::string& name,
                               const Catalog& catalog) {
  const Document list = parse_json_stream(next_piece, name + " is damaged, or not JSON", is_worth_keeping);
  const std::span<const Document> items = list["items"] ? list["items"].values() : list.values();
  if (items.empty()) throw Error(name + " lists no node");
  KubernetesNodes found;
  for (const Document& item : items) {
    // The API server names the kind once, and kubectl in each item.
    if ((item["kind"].text() != "Node" && list["kind"].text() != "NodeList") || item["metadata"]["name"].text().empty())
      throw Error(name + " is not a list of nodes. Make one with: kubectl get nodes -o json");
    add_kubernetes_node(item, catalog, found);
  }
  return found;
}

NodeAffinity affinity_for(const std::vector<Labels>& wanted, const std::vector<Labels>& refused) {
  // Nodes that differ only in their GPU share a term.
  const std::string& product = label_names().product;
  std::map<Labels, Strings> products;
  for (Labels labels : wanted) {
    const auto matches = [&](const Labels& other) {
      return std::includes(other.begin(), other.end(), labels.begin(), labels.end());
    };
    if (any(refused, matches)) continue;
    const std::string name = labels.extract(product).mapped();
    add_once(products[labels], name);
  }
  NodeAffinity affinity;
  for (auto& [labels, names] : products) {
    NodeAffinity::Term& term = affinity.terms.emplace_back();
    for (const auto& [label, value] : labels) term[label] = {value};
    std::sort(names.begin(), names.end());
    term[product] = names;
  }
  return affinity;
}

}  // namespace gpuvet
