import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import io.lowdim.v1.ClassifyRequest;
import io.lowdim.v1.EmbedRequest;
import io.lowdim.v1.FitBatch;
import io.lowdim.v1.FitCommit;
import io.lowdim.v1.FitHeader;
import io.lowdim.v1.FitRequest;
import io.lowdim.v1.FitResponse;
import io.lowdim.v1.Hit;
import io.lowdim.v1.Job;
import io.lowdim.v1.JobState;
import io.lowdim.v1.LowdimServiceGrpc;
import io.lowdim.v1.Record;
import io.lowdim.v1.SearchRequest;
import io.lowdim.v1.Spec;
import java.io.File;
import java.io.IOException;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

/** Fits a model to points on an arc, and queries it. run.sh generates the stubs and runs this. */
public final class Arc {
  private static final String MODEL_ID = "java-arc";
  private static final int ROWS = 100;

  public static void main(String[] arguments) throws IOException {
    ManagedChannel channel = connect();
    try {
      fit(channel);
      query(channel);
    } finally {
      channel.shutdownNow();
    }
  }

  /** Reads the same variables as the command line. */
  private static ManagedChannel connect() throws IOException {
    Metadata headers = new Metadata();
    if (System.getenv("LOWDIM_TOKEN") != null) {
      headers.put(
          Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER),
          "Bearer " + System.getenv("LOWDIM_TOKEN"));
    }
    String address = System.getenv().getOrDefault("LOWDIM_SERVER", "127.0.0.1:50051");
    return Grpc.newChannelBuilder(address, credentials())
        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
        .build();
  }

  private static ChannelCredentials credentials() throws IOException {
    String authorities = System.getenv("LOWDIM_CA_CERT");
    String certificate = System.getenv("LOWDIM_CLIENT_CERT");
    if (authorities == null && certificate == null && !"1".equals(System.getenv("LOWDIM_TLS"))) {
      return InsecureChannelCredentials.create();
    }
    TlsChannelCredentials.Builder tls = TlsChannelCredentials.newBuilder();
    if (authorities != null) {
      tls.trustManager(new File(authorities));
    }
    if (certificate != null) {
      // Java reads only keys that begin with "BEGIN PRIVATE KEY".
      tls.keyManager(new File(certificate), new File(System.getenv("LOWDIM_CLIENT_KEY")));
    }
    return tls.build();
  }

  private static Record.Builder onArc(double step) {
    double angle = Math.PI * step / ROWS;
    return Record.newBuilder()
        .addVector((float) Math.cos(angle))
        .addVector((float) Math.sin(angle));
  }

  private static void fit(ManagedChannel channel) {
    FitHeader.Builder header =
        FitHeader.newBuilder()
            .setModelId(MODEL_ID)
            .setSpec(Spec.newBuilder().setDim(1))
            .setReplace(true)
            .setWait(true);
    FitBatch.Builder batch = FitBatch.newBuilder(); // For more rows, send several of about 1 MiB.
    for (int row = 0; row < ROWS; row++) {
      batch.addRecords(onArc(row).setId("p" + row).setLabel(row < ROWS / 2 ? "right" : "left"));
    }

    CompletableFuture<FitResponse> reply = new CompletableFuture<>();
    StreamObserver<FitRequest> upload = LowdimServiceGrpc.newStub(channel).fit(completing(reply));
    upload.onNext(FitRequest.newBuilder().setHeader(header).build());
    upload.onNext(FitRequest.newBuilder().setBatch(batch).build());
    upload.onNext(FitRequest.newBuilder().setCommit(FitCommit.newBuilder().setRows(ROWS)).build());
    upload.onCompleted();
    Job job = reply.join().getJob();
    if (job.getState() != JobState.JOB_STATE_SUCCEEDED) {
      throw new IllegalStateException(job.getError().getMessage());
    }
  }

  private static <T> StreamObserver<T> completing(CompletableFuture<T> future) {
    return new StreamObserver<>() {
      @Override
      public void onNext(T value) {
        future.complete(value);
      }

      @Override
      public void onError(Throwable error) {
        future.completeExceptionally(error);
      }

      @Override
      public void onCompleted() {}
    };
  }

  private static void query(ManagedChannel channel) {
    var client = LowdimServiceGrpc.newBlockingStub(channel);
    Record point = onArc(70.2).build();

    var embed = EmbedRequest.newBuilder().setModelId(MODEL_ID).addRecords(point).build();
    float coordinate = client.embed(embed).getCoordinates(0).getValues(0);
    System.out.printf(Locale.ROOT, "coordinate: %.3f%n", coordinate);

    var classify = ClassifyRequest.newBuilder().setModelId(MODEL_ID).addRecords(point).build();
    System.out.println("label: " + client.classify(classify).getResults(0).getLabel());

    var search =
        SearchRequest.newBuilder().setModelId(MODEL_ID).addRecords(point).setTop(2).build();
    for (Hit hit : client.search(search).getResults(0).getHitsList()) {
      System.out.println("hit: " + hit.getId());
    }
  }
}
