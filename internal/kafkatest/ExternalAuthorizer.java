import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Collectors;
import org.apache.kafka.common.Endpoint;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.server.authorizer.*;

/** An authorizer whose policy is a directory that the test writes, so DescribeAcls shows none of it. */
public class ExternalAuthorizer implements Authorizer {
    private Path policy;

    @Override
    public void configure(Map<String, ?> properties) {
        policy = Path.of((String) properties.get("external.policy.dir"));
    }

    @Override
    public Map<Endpoint, CompletionStage<Void>> start(AuthorizerServerInfo server) {
        return server.endpoints().stream().collect(Collectors.toMap(e -> e, e -> CompletableFuture.completedStage(null)));
    }

    /** Allows everything, unless there is a file named USER RESOURCE_TYPE NAME. */
    @Override
    public List<AuthorizationResult> authorize(AuthorizableRequestContext request, List<Action> actions) {
        List<String> denials = List.of(policy.toFile().list());
        return actions.stream()
            .map(Action::resourcePattern)
            .map(resource -> request.principal().getName() + " " + resource.resourceType() + " " + resource.name())
            .map(asked -> denials.contains(asked) ? AuthorizationResult.DENIED : AuthorizationResult.ALLOWED)
            .toList();
    }

    @Override
    public Iterable<AclBinding> acls(AclBindingFilter filter) {
        if (Files.exists(policy.resolve("throw"))) {
            throw noAcls();
        }
        return List.of();
    }

    @Override
    public List<CompletionStage<AclCreateResult>> createAcls(AuthorizableRequestContext request, List<AclBinding> acls) {
        throw noAcls();
    }

    @Override
    public List<CompletionStage<AclDeleteResult>> deleteAcls(AuthorizableRequestContext request, List<AclBindingFilter> filters) {
        throw noAcls();
    }

    @Override
    public void close() {}

    private static RuntimeException noAcls() {
        return new UnsupportedOperationException("the policy is kept outside Kafka");
    }
}
