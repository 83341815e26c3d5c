package workflows;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;

import java.util.List;
import java.util.Map;
import org.activiti.engine.runtime.Execution;
import org.junit.Test;

public class FlowTest extends EngineCase {
    @Test
    public void ordersAreRoutedByTheirTotal() {
        deploy("order");
        String small = start("order", Map.of("total", 240L, "voucher", 0L));
        String large = start("order", Map.of("total", 1800L, "voucher", 0L));

        assertEquals(List.of("ship"), openTasks(small));
        assertEquals(List.of("approve"), openTasks(large));
        assertEquals(
                large,
                runtime.createProcessInstanceQuery()
                        .variableValueGreaterThan("total", 1000L)
                        .singleResult()
                        .getId());
    }

    @Test
    public void orderWithAVoucher() {
        deploy("order");
        String instance = start("order", Map.of("total", 1040L, "voucher", 75L));

        assertEquals(965L, runtime.getVariable(instance, "total"));
        assertEquals(List.of("ship"), openTasks(instance));
        complete(instance, "ship");
        assertFalse(isRunning(instance));
    }

    @Test
    public void parallelBranchesJoin() {
        deploy("onboarding");
        String instance = start("onboarding", Map.of());
        assertEquals(List.of("contract", "laptop"), openTasks(instance));

        complete(instance, "contract");
        assertEquals(List.of("laptop"), openTasks(instance));
        complete(instance, "laptop");
        assertEquals(List.of("welcome"), openTasks(instance));
    }

    @Test
    public void inclusiveGatewayWaitsForTheBranchesTaken() {
        deploy("trip");
        String instance = start("trip", Map.of("distance", 900, "nights", 2));
        assertEquals(List.of("flight", "hotel"), openTasks(instance));

        complete(instance, "hotel");
        assertEquals(List.of("flight"), openTasks(instance));
        complete(instance, "flight");
        assertEquals(List.of("confirm"), openTasks(instance));
    }

    @Test
    public void everyMemberVotes() {
        deploy("ballot");
        String instance = start("ballot", Map.of("members", List.of("ann", "ben", "cem"), "quorum", 3));
        assertEquals(List.of("vote", "vote", "vote"), openTasks(instance));

        for (String member : List.of("cem", "ann", "ben")) {
            tasks.complete(tasksOf(instance).taskAssignee(member).singleResult().getId());
        }
        assertEquals(List.of("announce"), openTasks(instance));
    }

    @Test
    public void ballotClosesAtItsQuorum() {
        deploy("ballot");
        String instance = start("ballot", Map.of("members", List.of("ann", "ben", "cem"), "quorum", 2));

        tasks.complete(tasksOf(instance).taskAssignee("ben").singleResult().getId());
        assertEquals(List.of("vote", "vote"), openTasks(instance));
        tasks.complete(tasksOf(instance).taskAssignee("ann").singleResult().getId());
        assertEquals(List.of("announce"), openTasks(instance));
    }

    @Test
    public void signersSignInTurn() {
        deploy("signoff");
        List<String> signers = List.of("ann", "ben", "cem");
        String instance = start("signoff", Map.of("signers", signers, "refused", false));

        for (String signer : signers) {
            assertEquals(signer, task(instance, "sign").getAssignee());
            complete(instance, "sign");
        }
        assertEquals(List.of("file"), openTasks(instance));
    }

    @Test
    public void refusalEndsTheSignoff() {
        deploy("signoff");
        String instance = start("signoff", Map.of("signers", List.of("ann", "ben", "cem"), "refused", false));
        complete(instance, "sign");
        tasks.complete(task(instance, "sign").getId(), Map.of("refused", true));

        assertEquals(List.of("file"), openTasks(instance));
        assertEquals(
                0, history.createHistoricTaskInstanceQuery().taskAssignee("cem").count());
    }

    @Test
    public void loanIsDecidedByACalledProcess() {
        deploy("loan", "scoring");
        String granted = start("loan", Map.of("salary", 52000));
        String declined = start("loan", Map.of("salary", 18000));

        assertEquals(List.of("offer"), openTasks(granted));
        assertEquals(List.of("decline"), openTasks(declined));
        assertEquals(520.0, runtime.getVariable(granted, "rating"));
    }

    @Test
    public void paymentWithAValidOrBlockedCard() {
        deploy("payment");
        String valid = start("payment", Map.of("cardStatus", "VALID"));
        String blocked = start("payment", Map.of("cardStatus", "BLOCKED"));

        assertEquals(List.of("sendReceipt"), openTasks(valid));
        assertEquals(true, runtime.getVariable(valid, "charged"));
        assertEquals(List.of("investigate"), openTasks(blocked));
        assertFalse(runtime.hasVariable(blocked, "charged"));
    }

    @Test
    public void paymentWithAnExpiredCard() {
        deploy("payment");
        String instance = start("payment", Map.of("cardStatus", "EXPIRED"));

        assertFalse(runtime.hasVariable(instance, "charged"));
        assertEquals(List.of("askForNewCard"), openTasks(instance));
    }

    @Test
    public void messagesAndSignalsWakeWaitingInstances() {
        deploy("invoice", "preorder");
        String paid = start("invoice", Map.of());
        String unpaid = start("invoice", Map.of());
        String preorder = start("preorder", Map.of());

        Execution waiting = runtime.createExecutionQuery()
                .processInstanceId(paid)
                .messageEventSubscriptionName("paid")
                .singleResult();
        runtime.messageEventReceived("paid", waiting.getId(), Map.of("reference", "TX-2291"));
        assertEquals("Book TX-2291", task(paid, "book").getName());
        assertEquals(List.of(), openTasks(preorder));

        runtime.signalEventReceived("restocked");
        assertEquals(List.of("ship"), openTasks(preorder));
        assertEquals(List.of(), openTasks(unpaid));
    }
}
