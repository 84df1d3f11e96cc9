// `docker save` lists each image's configuration and layers by their paths in manifest.json. An OCI layout starts at
// index.json, and names every file by its digest: indexes lead to further indexes or to manifests, and those to the
// configuration and the layers. Docker 25 and later write both, and manifest.json then has what was really saved.
#include "image/manifest.h"

#include "files/digest.h"
#include "util/document.h"
#include "util/error.h"
#include "util/format.h"
#include "util/path.h"
#include "util/pattern.h"

namespace gpuvet {
namespace {

constexpr std::size_t largest_manifest = 4U << 20U;

struct ListedImage {
  Document entry;
  Strings names;
  std::string architecture;  ///< Empty if the list does not say.
};

File open_part(FileSystem& files, const std::string& path) {
  try {
    return files.open(rooted(path));
  } catch (const Error& error) {
    throw Error(formatted("cannot read its {}: {}", path, error.what()));
  }
}

Document read_json_part(FileSystem& files, const std::string& path) {
  static const Pattern named_by_digest(R"((?:^|/)([0-9a-f]{64})(?:\.json)?$)");
  const File file = open_part(files, path);
  if (file.size() > largest_manifest) throw Error(formatted("its {} has more than 4 MiB", path));
  if (const std::optional<std::string> digest = named_by_digest.capture(path); digest && *digest != digest_of(file).hex)
    throw Error(formatted("its {} is damaged: it does not match its digest", path));
  return parse_json(file.read(0, file.size()), "its " + path);
}

std::string blob_path(const Document& descriptor) {
  static const Pattern digest(R"(^[a-z0-9]+:[0-9a-f]+$)");
  const std::string& text = descriptor["digest"].text();
  if (!digest.occurs_in(text)) throw Error("a manifest in it has no valid digest where one is needed");
  return "blobs/" + replaced(text, ":", "/");
}

void list_oci_images(FileSystem& files, const Document& index, const Strings& outer_names, int& indexes_left,
                     std::vector<ListedImage>& found) {
  for (const Document& entry : index["manifests"].items()) {
    Strings names = outer_names;
    for (const char* key : {"org.opencontainers.image.ref.name", "io.containerd.image.name"})
      append(names, entry["annotations"][key].texts());
    const std::string& type = entry["mediaType"].text();
    if (mentions(type, ".index.") || mentions(type, ".list.")) {
      if (--indexes_left < 0) throw Error("it has more than 100 indexes");
      list_oci_images(files, read_json_part(files, blob_path(entry)), names, indexes_left, found);
    } else if (const std::string& system = entry["platform"]["os"].text(); system.empty() || system == "linux") {
      // The system of an attestation is "unknown".
      found.push_back({entry, names, entry["platform"]["architecture"].text()});
    }
  }
}

Document chosen_image(std::vector<ListedImage> images, const ImageChoice& choice) {
  if (images.empty()) throw Error("it lists no image for Linux");
  Strings all;
  for (const ListedImage& image : images) {
    if (!image.names.empty()) add_once(all, image.names.front());
  }
  std::erase_if(images, [&](const ListedImage& image) {
    return !choice.name.empty() && !any(image.names, [&](const std::string& name) {
      return name == choice.name || name.ends_with(":" + choice.name) || name.ends_with("/" + choice.name);
    });
  });
  if (images.empty())
    throw Error(formatted("it has no image called {}{}", choice.name, all.empty() ? "" : ", only " + listed(all)));
  const auto is_foreign = [&](const ListedImage& image) {
    return !image.architecture.empty() && image.architecture != choice.architecture;
  };
  if (images.size() > 1) std::erase_if(images, is_foreign);
  if (images.empty()) throw Error(formatted("it has no image for {}; --platform names another", choice.architecture));
  const auto is_another = [&](const ListedImage& image) {
    return !image.entry["digest"] || image.entry["digest"].text() != images.front().entry["digest"].text();
  };
  if (std::any_of(images.begin() + 1, images.end(), is_another)) {
    throw Error(all.size() > 1
                    ? formatted("it holds several images. Add one of these after a colon: {}", listed(all, "or"))
                    : "it holds several images that have no names of their own. Save one of them alone");
  }
  return images.front().entry;
}

ImageConfiguration read_configuration(FileSystem& files, const std::string& path) {
  const Document whole = read_json_part(files, path);
  if (!whole["rootfs"]) throw Error(formatted("its {} is not the configuration of a container image", path));
  if (const std::string& system = whole["os"].text(); !system.empty() && system != "linux")
    throw Error(formatted("it is an image for {}, and only those for Linux can be checked", system));
  const Document& process = whole["config"];
  const Strings entrypoint = process["Entrypoint"].texts();
  return {process["Env"].texts(), process["User"].text(), rooted(process["WorkingDir"].text()),
          entrypoint.empty() ? "" : entrypoint.front()};
}

const std::vector<Document>& limited_layers(const Document& list) {
  constexpr std::size_t most_layers = 1000;
  if (list.items().size() > most_layers) throw Error("it has more than 1,000 layers");
  return list.items();
}

ImageManifest read_docker_manifest(FileSystem& files, const ImageChoice& choice) {
  const Document list = read_json_part(files, "manifest.json");
  if (list.kind() != Document::Kind::array) throw Error("its manifest.json is not that of docker save");
  std::vector<ListedImage> images;
  for (const Document& entry : list.items()) images.push_back({entry, entry["RepoTags"].texts()});
  const Document image = chosen_image(std::move(images), choice);
  ImageManifest manifest = {{}, read_configuration(files, image["Config"].text())};
  for (const Document& path : limited_layers(image["Layers"]))
    manifest.layers.push_back({path.text(), open_part(files, path.text())});
  return manifest;
}

ImageManifest read_oci_manifest(FileSystem& files, const ImageChoice& choice) {
  constexpr int most_indexes = 100;
  std::vector<ListedImage> images;
  int indexes_left = most_indexes;
  list_oci_images(files, read_json_part(files, "index.json"), {}, indexes_left, images);
  const Document image = read_json_part(files, blob_path(chosen_image(std::move(images), choice)));
  ImageManifest manifest = {{}, read_configuration(files, blob_path(image["config"]))};
  for (const Document& layer : limited_layers(image["layers"])) {
    const std::string path = blob_path(layer);
    if (mentions(layer["mediaType"].text(), "encrypted")) throw Error("its layers are encrypted");
    const File file = open_part(files, path);
    if (const auto size = static_cast<std::uint64_t>(layer["size"].integer()); file.size() != size) {
      throw Error(formatted("its {} is {}: it has {} bytes, and should have {}", path,
                            file.size() < size ? "cut short" : "damaged", file.size(), size));
    }
    manifest.layers.push_back({path, file});
  }
  return manifest;
}

// Many a project has a manifest.json of its own.
bool has_docker_manifest(FileSystem& files) {
  return mentions(lowered(files.read_text("/manifest.json", largest_manifest).value_or("")), "\"layers\"") &&
         !files.exists("/etc");
}

}  // namespace

bool holds_image_layers(FileSystem& files) { return files.exists("/oci-layout") || has_docker_manifest(files); }

ImageManifest read_image_manifest(FileSystem& files, const ImageChoice& choice) {
  return has_docker_manifest(files) ? read_docker_manifest(files, choice) : read_oci_manifest(files, choice);
}

}  // namespace gpuvet
